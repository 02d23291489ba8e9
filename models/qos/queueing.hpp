#pragma once

#include <functional>
#include <set>
#include <vector>

#include "models/core/random.hpp"
#include "models/network/network.hpp"
#include "models/qos/qos.hpp"

namespace fleetdrill {

/// The scenario's `queueing`.
struct QueueingSpec {
  std::set<ClassId> latency_sensitive;
  double burst_bytes = 0;
  double buffer_s = 0;
  double wan_buffer_s = 0;
};

const Section& queueing_section();
QueueingSpec read_queueing(const Input& input, const ClassNames& classes, Physics physics);

/// The mean wait of an M/M/1 queue, or a full buffer if that is less.
double queue_wait_s(double utilisation, double service_s, double buffer_s);

/// Traffic that the network does not see, and that is on for a share of the time: a job in fast mode.
struct OnOffLoad {
  /// Loads with one key are on together, whatever their link.
  std::uint64_t key = 0;
  QueueIndex queue = 0;
  double duty = 0;
  double mean_bytes_per_s = 0;
  /// What it would take while it is on, if it had the link alone.
  double on_bytes_per_s = 0;
};

/// How long a packet waits in a link's queue, by the present load.
class Queueing {
 public:
  using OnOffLoads = std::function<std::vector<OnOffLoad>(LinkId)>;

  /// `qos` may be null. `capacities_bytes_per_s` follows the faults.
  Queueing(const QueueingSpec& spec, const Topology& topology,
           const std::vector<double>& capacities_bytes_per_s, const Qos* qos, Network& network,
           RandomStream stream);

  void see(OnOffLoads loads) { on_off_loads_ = std::move(loads); }

  [[nodiscard]] bool delays(ClassId traffic_class) const {
    return spec_.latency_sensitive.contains(traffic_class);
  }
  /// The time decides which on-off loads are on.
  [[nodiscard]] double wait_s(LinkId link, QueueIndex queue, double now_s);

 private:
  [[nodiscard]] std::vector<double> demands_on(LinkId link, double now_s);

  const QueueingSpec& spec_;
  const Topology& topology_;
  const std::vector<double>& capacities_bytes_per_s_;
  const Qos* qos_;
  Network& network_;
  RandomStream stream_;
  OnOffLoads on_off_loads_;
};

}  // namespace fleetdrill

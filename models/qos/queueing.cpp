#include "models/qos/queueing.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fleetdrill {
namespace {

/// A load within this share of its limit is at its limit.
constexpr double full_share = 1 - 1e-6;

}  // namespace

const Section& queueing_section() {
  static const Section section{
      "queueing",
      "Delay in the queues of links, which grows with their load. It is the same scenario under every "
      "policy, "
      "so that they can be compared.",
      {
          {"latency_sensitive", ParamType::Nested, "A list of the classes whose transfers are delayed by it"},
          {"burst",
           ParamType::Size,
           "The mean size of what arrives at a queue in one piece. Assumed",
           "64KiB",
           {1, 1e12}},
          {"buffer",
           ParamType::Time,
           "The wait in a full queue inside a cluster. Default: 50us, assumed; 0s under `ideal` physics",
           "",
           {0, minute_s}},
          {"wan_buffer",
           ParamType::Time,
           "The wait in a full queue of a WAN link. Assumed",
           "20ms",
           {0, minute_s}},
      }};
  return section;
}

QueueingSpec read_queueing(const Input& input, const ClassNames& classes, Physics physics) {
  const Fields fields(input, queueing_section());
  QueueingSpec spec{.burst_bytes = fields.number("burst"),
                    .buffer_s = fields.number("buffer", physics == Physics::Ideal ? "0s" : "50us"),
                    .wan_buffer_s = fields.number("wan_buffer")};
  for (const Input& name : fields.input("latency_sensitive").one_or_many()) {
    spec.latency_sensitive.insert(find_class(classes, name.text(), name));
  }
  return spec;
}

double queue_wait_s(double utilisation, double service_s, double buffer_s) {
  return utilisation >= full_share ? buffer_s
                                   : std::min(buffer_s, service_s * utilisation / (1 - utilisation));
}

Queueing::Queueing(const QueueingSpec& spec, const Topology& topology,
                   const std::vector<double>& capacities_bytes_per_s, const Qos* qos, Network& network,
                   RandomStream stream)
    : spec_(spec),
      topology_(topology),
      capacities_bytes_per_s_(capacities_bytes_per_s),
      qos_(qos),
      network_(network),
      stream_(stream) {}

std::vector<double> Queueing::demands_on(LinkId link, double now_s) {
  const std::vector<QueueRule>& rules = rules_on(qos_, link);
  const double capacity = capacities_bytes_per_s_[link.index()];
  std::vector<double> demands(rules.size());
  for (std::size_t queue = 0; queue < rules.size(); ++queue) {
    demands[queue] = network_.load_bytes_per_s(link, static_cast<QueueIndex>(queue));
  }
  const std::vector<OnOffLoad> loads = on_off_loads_ ? on_off_loads_(link) : std::vector<OnOffLoad>();
  std::vector<double> means = demands;
  for (const OnOffLoad& load : loads) {
    means[load.queue] += load.mean_bytes_per_s;
  }
  // Flows that take all that the jobs leave on average would also fill the jobs' pauses.
  for (std::size_t queue = 0; queue < rules.size(); ++queue) {
    if (demands[queue] > 0 &&
        means[queue] >= full_share * backlogged_bytes_per_s(rules, means, queue, capacity)) {
      demands[queue] = capacity;
    }
  }
  for (const OnOffLoad& load : loads) {
    if (stream_.fork(load.key).uniform(std::bit_cast<std::uint64_t>(now_s)) < load.duty) {
      demands[load.queue] += load.on_bytes_per_s;
    }
  }
  return demands;
}

double Queueing::wait_s(LinkId link, QueueIndex queue, double now_s) {
  const Tier tier = topology_[cable_of(link)].tier;
  const double capacity = capacities_bytes_per_s_[link.index()];
  if (!has_queues(tier) || capacity == infinity) {
    return 0;
  }
  const double buffer_s = tier == Tier::Wan ? spec_.wan_buffer_s : spec_.buffer_s;
  if (capacity == 0) {
    return buffer_s;
  }
  const std::vector<double> demands = demands_on(link, now_s);
  std::vector<QueueRule> rules = rules_on(qos_, link);
  const double cap = std::exchange(rules[queue].cap, 1);
  const double ahead_bytes_per_s = capacity - backlogged_bytes_per_s(rules, demands, queue, capacity);
  const double utilisation = std::max(ahead_bytes_per_s + demands[queue], demands[queue] / cap) / capacity;
  return queue_wait_s(utilisation, spec_.burst_bytes / capacity, buffer_s);
}

}  // namespace fleetdrill

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/core/metrics.hpp"
#include "models/steps/deployment.hpp"

namespace fleetdrill {

/// Time that transfers spent on one link beyond what their GPUs' own healthy NICs and NVLinks would have
/// needed. Delay is not counted. So on a healthy, well-balanced, non-blocking fabric nothing holds a job
/// back.
struct Holdup {
  LinkId link;
  double time_s = 0;
};

constexpr MetricSpec bottleneck_metric{
    "bottleneck_s", MetricUnit::Seconds, Better::Lower, Prominence::Detail,
    "How long the link that held it back longest did so, beyond what its own healthy NICs and NVLinks "
    "needed. The run's `bottlenecks` name that link"};

/// By group: how long its bytes take if only its ranks' healthy NICs and NVLinks limit them.
std::vector<double> endpoint_floors_s(const Deployment& deployment, const Topology& topology);

/// How much of `sending_s` counts as a holdup.
double excess_over_floor_s(double sending_s, double floor_s);

class HoldupTotals {
 public:
  void add(LinkId link, double time_s) { totals_s_[link] += time_s; }
  [[nodiscard]] std::optional<Holdup> longest() const;

 private:
  std::map<LinkId, double> totals_s_;
};

}  // namespace fleetdrill

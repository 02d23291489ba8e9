#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/routing/path.hpp"

namespace fleetdrill {

struct WanCondition {
  /// One way.
  double delay_s = 0;
  double loss = 0;

  bool operator==(const WanCondition&) const = default;
};

using WanConditions = std::map<CableId, WanCondition>;

WanConditions healthy_wan(const Topology& topology);

/// The WAN as the routing believes it to be. A link of no capacity is dead.
struct WanView {
  const Topology& topology;
  const std::vector<double>& capacities_bytes_per_s;
  const WanConditions& conditions;
};

/// The path of lowest round-trip time between two gateways.
std::optional<Path> shortest_wan_path(const WanView& wan, SwitchId source, SwitchId target);

/// The split that carries the most between two gateways, and of those the one of least mean delay.
std::optional<Path> balanced_wan_path(const WanView& wan, SwitchId source, SwitchId target);

/// Sets the delay and the loss of a path that starts at `source`.
void measure_wan_path(const Topology& topology, const WanConditions& conditions, SwitchId source, Path& path);

/// What crosses one link of a path: its share, and the worst delay and loss of the
/// branches through that link.
struct WanBranch {
  double share = 0;
  WanCondition condition;
};

std::vector<WanBranch> branches_of(const Topology& topology, const WanConditions& conditions,
                                   const Path& path);

/// Sets the delay and the loss of a path that is not split, and may cross fabrics too.
void measure_whole_path(const Topology& topology, const WanConditions& conditions, Path& path);

/// The gateways that a WAN link leads from and to.
std::pair<SwitchId, SwitchId> ends_of(const Topology& topology, LinkId link);

/// Whether traffic can pass between two clusters when nothing is broken.
bool are_joined(const Topology& topology, ClusterId first, ClusterId second);

}  // namespace fleetdrill

#pragma once

#include <string>
#include <vector>

#include "models/core/ids.hpp"
#include "models/core/time_distribution.hpp"
#include "models/state/profile_setting.hpp"

namespace fleetdrill {

/// A flaw of a version. No strategy and no gate is told of it.
struct VersionDefect {
  /// Those of the release whose platform has it.
  std::vector<ClusterId> clusters;
  /// Of their nodes.
  double share = 1;
  /// From the node's return to service.
  TimeDistribution shows_after;
  /// It crashes a node only in proportion to the time for which its GPUs are at work.
  bool needs_load = false;
  /// For people, such as "crashes every 2 d".
  std::string description;
};

/// A version that is to be rolled out: the same under every policy.
struct Release {
  std::string name;
  ProfileSetting setting = ProfileSetting::Driver;
  std::string version;
  double start_s = 0;
  std::vector<ClusterId> clusters;
  /// On one node, and as long again to take it back.
  TimeDistribution takes;
  std::vector<VersionDefect> defects;
};

}  // namespace fleetdrill

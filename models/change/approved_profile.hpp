#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/state/profile_setting.hpp"
#include "models/topology/part_finder.hpp"

namespace fleetdrill {

/// Leave for some nodes to differ from the profile, until it is reviewed.
struct ProfileException {
  std::string target;
  std::vector<NodeId> nodes;
  /// No value means all.
  std::optional<ProfileSetting> setting;
  double review_s = 0;
  std::string reason;
};

/// What the nodes of one cluster should have when the run starts.
struct ApprovedProfile {
  /// Empty for a setting that the profile leaves open.
  BySetting<std::string> values;
  /// By their names in `nvidia-smi --query-gpu`.
  std::map<std::string, std::string> gpu_settings;
  std::vector<ProfileException> exceptions;
  /// The latest review of the exceptions that cover each setting of a node.
  std::map<NodeId, BySetting<double>> reviews_s;

  [[nodiscard]] bool fixes(ProfileSetting setting) const { return !values.at(index_of(setting)).empty(); }
  /// 0 if no exception covers it.
  [[nodiscard]] double excused_until_s(NodeId node, ProfileSetting setting) const;
};

/// Indexed by ClusterId. No value for a cluster that has none.
using ApprovedProfiles = std::vector<std::optional<ApprovedProfile>>;

std::vector<const Section*> approved_profile_sections();
ApprovedProfile read_approved_profile(const Input& input, ClusterId cluster, const PartFinder& finder);

}  // namespace fleetdrill

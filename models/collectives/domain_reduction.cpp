#include "models/collectives/domain_reduction.hpp"

namespace fleetdrill {

std::vector<Hop> domain_reduction_hops(const std::vector<Domain>& domains, std::size_t heads,
                                       double slice_weight, const RankLayout& layout) {
  std::vector<Hop> hops;
  for (const Domain& members : domains) {
    if (members.size() == 1) {
      continue;
    }
    // Every member sends and receives the buffer once, and a cycle loads the NVLinks just so. A head also
    // takes its slice from the switch and returns it. Without the switch it trades that slice with each other
    // member, and saves the trip of its own.
    const double head_slices = layout.cluster(members.front()).profile.reduces_in_nvswitch
                                   ? 1
                                   : static_cast<double>(members.size()) - 2;
    for (std::size_t member = 0; member < members.size(); ++member) {
      hops.push_back({.from = members[member],
                      .to = members[(member + 1) % members.size()],
                      .weight = slice_weight * static_cast<double>(heads),
                      .laps = 0});
      if (member < heads && head_slices > 0) {
        hops.push_back({.from = members[member],
                        .to = members[member],
                        .weight = slice_weight * head_slices,
                        .laps = 0});
      }
    }
  }
  if (!hops.empty()) {
    // To a head, and back.
    hops.front().laps = 2;
  }
  return hops;
}

}  // namespace fleetdrill

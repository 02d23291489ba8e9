#include "models/topology/cable_bundles.hpp"

#include <algorithm>

#include "models/topology/topology.hpp"

namespace fleetdrill {

std::vector<CableBundle> spine_uplink_bundles(const Topology& topology) {
  std::vector<CableBundle> bundles;
  for (const Switch& device : topology.switches()) {
    if (device.role != SwitchRole::Spine) {
      continue;
    }
    const std::size_t before = bundles.size();
    for (const Port& port : device.ports) {
      if (direction_of(port.link) != Direction::Up) {
        continue;
      }
      if (bundles.size() == before || bundles.back().end() != cable_of(port.link).index()) {
        bundles.push_back({cable_of(port.link)});
      }
      ++bundles.back().count;
    }
  }
  std::erase_if(bundles, [](const CableBundle& bundle) { return bundle.count == 1; });
  std::ranges::sort(bundles, {}, &CableBundle::first);
  return bundles;
}

}  // namespace fleetdrill

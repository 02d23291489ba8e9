#include "models/routing/pause_spreading.hpp"

#include <algorithm>

namespace fleetdrill {

PauseSpreading::PauseSpreading(Clock& clock, TrueState& state, const Router& router)
    : state_(state), router_(router), spread_(clock, Rank::Route, [this] { spread(); }) {
  const auto on_impairment = [this](ImpairmentId id) {
    if (state_[id].effect == Effect::Pause) {
      spread_.request();
    }
  };
  state.began().subscribe(on_impairment);
  state.ended().subscribe(on_impairment);
  const auto on_routes_changed = [this](const auto&... /*how*/) {
    if (!state_.active(Effect::Pause).empty()) {
      spread_.request();
    }
  };
  router.opened_or_closed().subscribe(on_routes_changed);
  router.legs_moved().subscribe(on_routes_changed);
  router.rerouted().subscribe(on_routes_changed);
}

void PauseSpreading::spread() {
  const Topology& topology = router_.topology();
  std::map<LinkId, double> shares;
  for (const ImpairmentId id : state_.active(Effect::Pause)) {
    const Impairment& storm = state_[id];
    const auto pause = [&](LinkId link) {
      double& share = shares.try_emplace(link, 1).first->second;
      share = std::min(share, storm.amount);
    };
    const Cable& stuck = topology[storm.part.cable()];
    const LinkId last_link = link_of(storm.part.cable(), Direction::Down);
    pause(last_link);
    for (const RouteId route :
         topology[stuck.cluster].lossless ? router_.routes_into(stuck.gpu) : std::vector<RouteId>()) {
      std::vector<LinkId> links;
      router_.for_each_link(route, [&](LinkId link, double /*share*/) { links.push_back(link); });
      if (std::ranges::find(links, last_link) == links.end()) {
        continue;  // It comes in by the NIC's other port.
      }
      for (const LinkId link : links) {
        const Cable& cable = topology[cable_of(link)];
        const bool feeds_a_switch = joins_fabric_switches(cable.tier) ||
                                    (cable.tier == Tier::Nic && direction_of(link) == Direction::Up);
        if (feeds_a_switch && cable.cluster == stuck.cluster) {
          pause(link);
        }
      }
    }
  }
  state_.set_pauses(std::move(shares));
}

}  // namespace fleetdrill

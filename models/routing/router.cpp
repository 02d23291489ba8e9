#include "models/routing/router.hpp"

#include <algorithm>

#include "models/core/sorted.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t cables_in_block = 32;

std::uint32_t block_of(CableId cable) { return static_cast<std::uint32_t>(cable.index() / cables_in_block); }

std::vector<std::uint32_t> blocks_of(const FoundPath& found) {
  std::vector<std::uint32_t> blocks;
  for (const LinkSpan& span : found.path.spans) {
    const std::uint32_t last = block_of(cable_of(span.link(span.count - 1)));
    for (std::uint32_t block = block_of(cable_of(span.first)); block <= last; ++block) {
      blocks.push_back(block);
    }
  }
  std::ranges::transform(found.dead_ends, std::back_inserter(blocks), block_of);
  sort_unique(blocks);
  return blocks;
}

}  // namespace

Router::Router(const Topology& topology, const RoutingScheme& scheme)
    : topology_(topology),
      scheme_(scheme),
      finder_(topology, scheme),
      legs_by_block_(topology.cables().size() / cables_in_block + 1) {}

Route Router::fabric_ends(GpuId from, GpuId to) const {
  const Gpu& source = topology_[from];
  const Gpu& target = topology_[to];
  return {.ends = {link_of(source.pcie, Direction::Up), link_of(source.nic, Direction::Up),
                   link_of(target.nic, Direction::Down), link_of(target.pcie, Direction::Down)}};
}

Route Router::open(GpuId from, GpuId to, RandomStream connection) {
  if (topology_[from].nvlink_domain == topology_[to].nvlink_domain) {
    return {.ends = {link_of(topology_[from].nvlink, Direction::Up),
                     link_of(topology_[to].nvlink, Direction::Down)}};
  }
  Route route = fabric_ends(from, to);
  const SwitchId first_leaf = topology_.leaf_of(from);
  const SwitchId last_leaf = topology_.leaf_of(to);
  const SwitchId first_gateway = topology_[topology_.cluster_of(from)].gateway;
  const SwitchId last_gateway = topology_[topology_.cluster_of(to)].gateway;
  const std::uint64_t key = scheme_.key_of != nullptr ? scheme_.key_of(topology_[to], connection) : 0;
  if (first_gateway != last_gateway) {
    route.legs = {share_leg({first_leaf, first_gateway, key}), share_leg({first_gateway, last_gateway}),
                  share_leg({last_gateway, last_leaf, key})};
  } else if (first_leaf != last_leaf) {
    route.legs[0] = share_leg({first_leaf, last_leaf, key});
  }
  return route;
}

Route Router::open_pinned(GpuId from, GpuId to, const Path& path) {
  Route route = fabric_ends(from, to);
  route.legs[0] = new_leg({}, {.path = path});
  return route;
}

void Router::close(const Route& route) {
  for (const LegId id : route.legs) {
    if (id.valid() && --legs_[id.index()].routes == 0) {
      shared_legs_.erase(legs_[id.index()].key);
      legs_[id.index()] = {};
      free_legs_.push_back(id);
    }
  }
}

LegId Router::share_leg(const LegKey& key) {
  const auto [entry, is_new] = shared_legs_.try_emplace(key);
  if (is_new) {
    entry->second = new_leg(key, finder_.find(key));
  } else {
    ++legs_[entry->second.index()].routes;
  }
  return entry->second;
}

LegId Router::new_leg(const LegKey& key, FoundPath found) {
  if (free_legs_.empty()) {
    free_legs_.emplace_back(legs_.size());
    legs_.emplace_back();
  }
  const LegId id = free_legs_.back();
  free_legs_.pop_back();
  legs_[id.index()] = {.key = key, .routes = 1};
  assign(id, std::move(found));
  return id;
}

bool Router::assign(LegId id, FoundPath found) {
  Leg& leg = legs_[id.index()];
  std::vector<std::uint32_t> blocks = blocks_of(found);
  for (const std::uint32_t block : blocks) {
    if (!std::ranges::binary_search(leg.blocks, block)) {
      legs_by_block_[block].push_back(id);
    }
  }
  leg.blocks = std::move(blocks);
  leg.dead_ends = std::move(found.dead_ends);
  if (leg.path && *leg.path == found.path) {
    return false;
  }
  leg.path = std::make_shared<const Path>(std::move(found.path));
  return true;
}

void Router::add_legs_depending_on(CableId cable, std::vector<LegId>& legs) {
  std::vector<LegId>& listed = legs_by_block_[block_of(cable)];
  std::erase_if(listed, [&](LegId id) {
    return !std::ranges::binary_search(legs_[id.index()].blocks, block_of(cable));
  });
  sort_unique(listed);
  std::ranges::copy_if(listed, std::back_inserter(legs), [&](LegId id) {
    const Leg& leg = legs_[id.index()];
    return leg.key.from.valid() &&
           (leg.path->crosses(cable) || std::ranges::find(leg.dead_ends, cable) != leg.dead_ends.end());
  });
}

bool Router::learn(const std::vector<LinkChange>& changes) {
  std::vector<CableId> cables;
  for (const LinkChange& change : changes) {
    if (finder_.learn(change.link, change.capacity_bytes_per_s)) {
      cables.push_back(cable_of(change.link));
    }
  }
  sort_unique(cables);
  std::vector<LegId> legs;
  for (const CableId cable : cables) {
    add_legs_depending_on(cable, legs);
  }
  sort_unique(legs);
  std::vector<LegId> moved;
  for (const LegId id : legs) {
    if (assign(id, finder_.find(legs_[id.index()].key))) {
      moved.push_back(id);
    }
  }
  if (!moved.empty()) {
    legs_moved_.notify(moved);
  }
  return !cables.empty();
}

double Router::delay_s(const Route& route) const {
  double total_s = 0;
  for (const LinkId link : route.ends) {
    total_s += link.valid() ? topology_[cable_of(link)].delay_s : 0;
  }
  for (const LegId leg : route.legs) {
    total_s += leg.valid() ? path_of(leg)->delay_s : 0;
  }
  return total_s;
}

bool Router::carries(CableId cable) const {
  return std::ranges::any_of(legs_by_block_[block_of(cable)],
                             [&](LegId id) { return path_of(id) && path_of(id)->crosses(cable); });
}

}  // namespace fleetdrill

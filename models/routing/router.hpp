#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "models/core/notifier.hpp"
#include "models/routing/path_finder.hpp"

namespace fleetdrill {

/// Ids are reused once no route has the leg any more.
using LegId = Id<struct LegTag>;

/// A connection from GPU to GPU. The links at its ends are fixed. Its legs are shared with other routes, and
/// the router moves them. Unused places hold ids that are not valid.
struct Route {
  std::array<LinkId, 4> ends;
  std::array<LegId, 3> legs;
};

struct LinkChange {
  LinkId link;
  double capacity_bytes_per_s = 0;
};

/// Keeps every open route in line with what the routing has learnt about the links.
class Router {
 public:
  Router(const Topology& topology, const RoutingScheme& scheme);

  /// `connection` is what ECMP hashes.
  Route open(GpuId from, GpuId to, RandomStream connection);
  /// A route through the fabric on a path that never moves.
  Route open_pinned(GpuId from, GpuId to, const Path& path);
  void close(const Route& route);

  /// False if the news makes no difference to the scheme.
  bool learn(const std::vector<LinkChange>& changes);

  /// A path never changes; a leg that moves gets a new one.
  [[nodiscard]] const std::shared_ptr<const Path>& path_of(LegId leg) const {
    return legs_[leg.index()].path;
  }
  [[nodiscard]] double delay_s(const Route& route) const;
  /// Whether any open route's legs cross the cable.
  [[nodiscard]] bool carries(CableId cable) const;

  /// Calls `visit(link, share)`.
  template <typename Visit>
  void for_each_link(const Route& route, Visit visit) const {
    for (const LinkId link : route.ends) {
      if (link.valid()) {
        visit(link, 1.0);
      }
    }
    for (const LegId leg : route.legs) {
      if (leg.valid()) {
        path_of(leg)->for_each_link(visit);
      }
    }
  }

  [[nodiscard]] const Notifier<const std::vector<LegId>&>& legs_moved() const { return legs_moved_; }

 private:
  struct Leg {
    /// Its ends are not valid if it is pinned.
    LegKey key;
    std::uint32_t routes = 0;
    std::shared_ptr<const Path> path;
    std::vector<CableId> dead_ends;
    /// Sorted: the blocks under which the index lists it.
    std::vector<std::uint32_t> blocks;
  };

  struct LegHash {
    std::size_t operator()(const LegKey& leg) const {
      return RandomStream(leg.key).bits(leg.from.index() << 32U | leg.to.index());
    }
  };

  [[nodiscard]] Route fabric_ends(GpuId from, GpuId to) const;
  LegId share_leg(const LegKey& key);
  LegId new_leg(const LegKey& key, FoundPath found);
  /// True if the path differs from the one before.
  bool assign(LegId id, FoundPath found);
  void add_legs_depending_on(CableId cable, std::vector<LegId>& legs);

  const Topology& topology_;
  const RoutingScheme& scheme_;
  PathFinder finder_;
  std::vector<Leg> legs_;
  std::vector<LegId> free_legs_;
  std::unordered_map<LegKey, LegId, LegHash> shared_legs_;
  /// For each block of consecutive cables, the legs that may depend on one of them. Listing legs by cable
  /// would take a thousand entries for each split. Outdated entries go when their block is next read.
  std::vector<std::vector<LegId>> legs_by_block_;
  Notifier<const std::vector<LegId>&> legs_moved_;
};

}  // namespace fleetdrill

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "models/routing/path.hpp"

namespace fleetdrill {

/// All shortest live paths from one switch of a cluster to another.
struct PathGraph {
  static constexpr std::uint32_t source = 0;
  static constexpr std::uint32_t target = 1;

  struct Edge {
    /// Positions in `switches`.
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    LinkId link;
    /// Kept here, since looking it up for a thousand edges costs more than all else.
    float delay_s = 0;
  };

  std::vector<SwitchId> switches;
  /// Each edge comes after all edges that lead to it. Empty if there is no path.
  std::vector<Edge> edges;
  /// The dead cables that the search met. No other cable's return can add a path.
  std::vector<CableId> dead_ends;

  /// The positions of the edges that leave a switch.
  [[nodiscard]] std::span<const std::uint32_t> exits(std::uint32_t from) const;
  /// Drops the edges that lie on no path from source to target.
  void prune();

 private:
  /// Made when first needed: splits never ask.
  mutable std::vector<std::uint32_t> exits_;
  mutable std::vector<std::uint32_t> first_exits_;
};

/// The path over these edges, which must follow each other.
Path whole_path(const PathGraph& graph, const std::vector<std::uint32_t>& edges);

/// Searches from both ends at once, so that a query costs the two switches' surroundings and needs no
/// tables that a fault would outdate.
class PathSearch {
 public:
  explicit PathSearch(const Topology& topology);

  /// A link of no capacity is dead. The result is valid until the next call.
  const PathGraph& between(SwitchId source, SwitchId target, const std::vector<double>& capacities);

 private:
  struct Visit {
    std::uint64_t search = 0;
    std::uint32_t position = 0;
    std::uint32_t depth = 0;
    std::size_t side = 0;
  };

  /// What has been explored from the source (side 0) or from the target (side 1).
  struct Side {
    std::vector<std::uint32_t> frontier;
    std::vector<PathGraph::Edge> edges;
    /// Where each layer of edges ends.
    std::vector<std::size_t> layer_ends;
  };

  void enter(SwitchId device, std::size_t side, std::uint32_t depth);
  /// Adds one layer. True if it reached the other side.
  bool expand(std::size_t side, const std::vector<double>& capacities);
  void join_sides();

  const Topology& topology_;
  std::vector<Visit> visits_;
  std::vector<std::uint8_t> forwards_;
  std::uint64_t search_ = 0;
  std::array<Side, 2> sides_;
  PathGraph graph_;
};

}  // namespace fleetdrill

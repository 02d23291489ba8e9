#pragma once

#include <optional>
#include <vector>

#include "models/collectives/rank_layout.hpp"
#include "models/collectives/step_graph.hpp"

namespace fleetdrill {

/// Pipelined trees, grown from their roots. All branches carry bytes at once, and only those on the longest
/// path add delay.
class Fanout {
 public:
  /// A rank that has the data, and how it got there.
  struct Tip {
    int rank = 0;
    /// The last branch on the way. None at a root.
    std::optional<std::size_t> branch;
    double delay_s = 0;
  };

  /// The weight of a branch that carries the bytes of both trees of a pair.
  static constexpr double both_trees = 2;

  explicit Fanout(const RankLayout& layout) : layout_(layout) {}

  Tip add_branch(const Tip& from, int to, double weight);
  /// Two binary trees over `ranks`, with branches of weight 1. No rank has more than two children in both
  /// together. `source` feeds their roots. Returns the later tip of each rank.
  std::vector<Tip> add_double_tree(const std::vector<int>& ranks, const std::optional<Tip>& source);

  /// From the roots outward, as in a broadcast.
  [[nodiscard]] std::vector<Hop> hops_down() const;
  /// To the roots and back, as in an all-reduce.
  [[nodiscard]] std::vector<Hop> hops_up_and_down() const;

 private:
  std::vector<Tip> add_tree(const std::vector<int>& ranks, const std::optional<Tip>& source);

  const RankLayout& layout_;
  std::vector<Hop> branches_;
  /// By branch: the one before it.
  std::vector<std::optional<std::size_t>> feeders_;
  Tip farthest_;
};

}  // namespace fleetdrill

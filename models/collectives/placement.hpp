#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "models/topology/part.hpp"

namespace fleetdrill {

/// Which GPU has each rank. Ranks fill the nodes in order. A node's place in that order is its slot, and a
/// replacement inherits the slot with its ranks.
class Placement {
 public:
  Placement(const Topology& topology, std::vector<NodeId> nodes, int ranks);

  [[nodiscard]] int ranks() const { return static_cast<int>(slot_of_rank_.size()); }
  /// By slot. A vacant slot still shows the node that left it.
  [[nodiscard]] const std::vector<NodeId>& nodes() const { return nodes_; }
  [[nodiscard]] int slot_of(int rank) const { return slot_of_rank_[rank]; }
  [[nodiscard]] int first_rank(int slot) const { return first_ranks_[slot]; }
  [[nodiscard]] int end_rank(int slot) const { return first_ranks_[slot + 1]; }
  [[nodiscard]] GpuId gpu_of(int rank) const;

  [[nodiscard]] std::optional<int> slot_of(NodeId node) const;
  [[nodiscard]] std::optional<int> rank_of(GpuId gpu) const;
  /// Whether the node or GPU has ranks. The last node may have GPUs to spare.
  [[nodiscard]] bool uses(Part part) const;

  void vacate(int slot) { slots_.erase(nodes_[slot].index()); }
  void fill(int slot, NodeId node);

 private:
  const Topology* topology_;
  std::vector<NodeId> nodes_;
  std::vector<int> first_ranks_;
  std::vector<int> slot_of_rank_;
  std::unordered_map<std::size_t, int> slots_;
};

}  // namespace fleetdrill

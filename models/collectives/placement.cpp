#include "models/collectives/placement.hpp"

#include <algorithm>
#include <utility>

#include "models/core/errors.hpp"

namespace fleetdrill {

Placement::Placement(const Topology& topology, std::vector<NodeId> nodes, int ranks)
    : topology_(&topology), nodes_(std::move(nodes)), first_ranks_{0} {
  for (const NodeId node : nodes_) {
    const int slot = static_cast<int>(slots_.size());
    slots_[node.index()] = slot;
    first_ranks_.push_back(std::min(ranks, first_ranks_.back() + topology[node].gpus));
    slot_of_rank_.resize(first_ranks_.back(), slot);
  }
  ensure(this->ranks() == ranks, "a placement has a GPU for every rank");
}

GpuId Placement::gpu_of(int rank) const {
  const int slot = slot_of(rank);
  return (*topology_)[nodes_[slot]].gpu(rank - first_rank(slot));
}

std::optional<int> Placement::slot_of(NodeId node) const {
  const auto found = slots_.find(node.index());
  return found != slots_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<int> Placement::rank_of(GpuId gpu) const {
  const std::optional<int> slot = slot_of(topology_->node_of(gpu));
  if (!slot) {
    return std::nullopt;
  }
  const int rank = first_rank(*slot) + topology_->local_index(gpu);
  return rank < end_rank(*slot) ? std::optional(rank) : std::nullopt;
}

bool Placement::uses(Part part) const {
  return part.gpu().valid() ? rank_of(part.gpu()).has_value() : slot_of(part.node()).has_value();
}

void Placement::fill(int slot, NodeId node) {
  nodes_[slot] = node;
  slots_[node.index()] = slot;
}

}  // namespace fleetdrill

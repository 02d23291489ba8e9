#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "models/topology/topology.hpp"

namespace fleetdrill {

enum class PartKind : std::uint8_t { Cluster, Node, Gpu, Switch, Cable, Conduit };

/// Anything in the topology that has a name.
class Part {
 public:
  Part() = default;
  explicit Part(ClusterId id) : id_(id.index()) {}
  explicit Part(NodeId id) : kind_(PartKind::Node), id_(id.index()) {}
  explicit Part(GpuId id) : kind_(PartKind::Gpu), id_(id.index()) {}
  explicit Part(SwitchId id) : kind_(PartKind::Switch), id_(id.index()) {}
  explicit Part(CableId id) : kind_(PartKind::Cable), id_(id.index()) {}
  explicit Part(ConduitId id) : kind_(PartKind::Conduit), id_(id.index()) {}

  [[nodiscard]] PartKind kind() const { return kind_; }
  /// Each is not valid if the part is of another kind.
  [[nodiscard]] ClusterId cluster() const { return as<ClusterId>(PartKind::Cluster); }
  [[nodiscard]] NodeId node() const { return as<NodeId>(PartKind::Node); }
  [[nodiscard]] GpuId gpu() const { return as<GpuId>(PartKind::Gpu); }
  [[nodiscard]] SwitchId device() const { return as<SwitchId>(PartKind::Switch); }
  [[nodiscard]] CableId cable() const { return as<CableId>(PartKind::Cable); }
  [[nodiscard]] ConduitId conduit() const { return as<ConduitId>(PartKind::Conduit); }

  auto operator<=>(const Part&) const = default;

 private:
  template <typename Wanted>
  [[nodiscard]] Wanted as(PartKind kind) const {
    return kind == kind_ ? Wanted(id_.index()) : Wanted();
  }

  PartKind kind_ = PartKind::Cluster;
  Id<Part> id_;
};

std::string name_of(const Topology& topology, Part part);

/// The node that the part is or belongs to. A NIC's cable counts as its node's.
NodeId node_of(const Topology& topology, Part part);

/// The GPUs of a node, or the one GPU. None for other parts.
std::vector<GpuId> gpus_of(const Topology& topology, Part part);

/// The cables that carry nothing while the part is dead.
std::vector<CableId> cables_of(const Topology& topology, Part part);

/// The conduits that a cable lies in. A fault on any of them is a fault on the cable.
std::vector<Part> conduits_of(const Topology& topology, CableId cable);

/// The nodes that may be unable to work while the part is dead.
std::set<NodeId> nodes_behind(const Topology& topology, Part part);

/// Sorted, and each once, even where GPUs share a NIC.
std::vector<CableId> nic_cables_of(const Topology& topology, NodeId node);

}  // namespace fleetdrill

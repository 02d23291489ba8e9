#include "models/topology/part.hpp"

#include <algorithm>
#include <iterator>

#include "models/core/sorted.hpp"

namespace fleetdrill {

std::string name_of(const Topology& topology, Part part) {
  switch (part.kind()) {
    case PartKind::Node:
      return topology.name_of(part.node());
    case PartKind::Gpu:
      return topology.name_of(part.gpu());
    case PartKind::Switch:
      return topology.name_of(part.device());
    case PartKind::Cable:
      return topology.name_of(part.cable());
    case PartKind::Conduit:
      return "conduit/" + topology[part.conduit()].name;
    case PartKind::Cluster:
      break;
  }
  return topology[part.cluster()].name;
}

NodeId node_of(const Topology& topology, Part part) {
  const GpuId gpu = part.cable().valid() ? topology[part.cable()].gpu : part.gpu();
  return gpu.valid() ? topology.node_of(gpu) : part.node();
}

std::vector<GpuId> gpus_of(const Topology& topology, Part part) {
  std::vector<GpuId> gpus;
  if (part.gpu().valid()) {
    gpus.push_back(part.gpu());
  } else if (part.node().valid()) {
    const Node& node = topology[part.node()];
    for (int local = 0; local < node.gpus; ++local) {
      gpus.push_back(node.gpu(local));
    }
  }
  return gpus;
}

std::vector<CableId> cables_of(const Topology& topology, Part part) {
  if (part.conduit().valid()) {
    return topology[part.conduit()].cables;
  }
  std::vector<CableId> cables;
  if (part.cable().valid()) {
    cables.push_back(part.cable());
  }
  for (const GpuId gpu : gpus_of(topology, part)) {
    cables.insert(cables.end(), {topology[gpu].nvlink, topology[gpu].pcie});
  }
  if (const SwitchId device = part.device(); device.valid()) {
    cables = topology[device].nic_cables;
    for (const Port& port : topology[device].ports) {
      if (topology[port.peer].role != SwitchRole::Nic) {
        cables.push_back(cable_of(port.link));
      }
    }
    for (const WanLink& link : topology.wan()) {
      if (topology[link.cable].lower == device || topology[link.cable].upper == device) {
        cables.push_back(link.cable);
      }
    }
  }
  return cables;
}

std::vector<Part> conduits_of(const Topology& topology, CableId cable) {
  std::vector<Part> conduits;
  for (std::size_t index = 0; topology[cable].tier == Tier::Wan && index < topology.conduits().size();
       ++index) {
    if (std::ranges::count(topology.conduits()[index].cables, cable) > 0) {
      conduits.emplace_back(ConduitId(index));
    }
  }
  return conduits;
}

std::set<NodeId> nodes_behind(const Topology& topology, Part part) {
  if (const NodeId node = node_of(topology, part); node.valid()) {
    return {node};
  }
  std::set<NodeId> nodes;
  if (part.device().valid()) {
    for (const CableId cable : topology[part.device()].nic_cables) {
      nodes.insert(node_of(topology, Part(cable)));
    }
  }
  return nodes;
}

std::vector<CableId> nic_cables_of(const Topology& topology, NodeId node) {
  std::vector<CableId> cables;
  for (const GpuId gpu : gpus_of(topology, Part(node))) {
    std::ranges::copy(topology.nic_cables_of(gpu), std::back_inserter(cables));
  }
  sort_unique(cables);
  return cables;
}

}  // namespace fleetdrill

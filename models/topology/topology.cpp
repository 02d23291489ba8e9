#include "models/topology/topology.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>

namespace fleetdrill {

std::string_view tier_name(Tier tier) {
  constexpr std::array<std::string_view, tier_count> names = {"nvlink",     "pcie",    "nic", "leaf_spine",
                                                              "spine_core", "gateway", "wan", "storage"};
  return names.at(static_cast<std::size_t>(tier));
}

std::string_view role_name(SwitchRole role) {
  constexpr std::array<std::string_view, 5> names = {"leaf", "spine", "core", "gateway", "nic"};
  return names.at(static_cast<std::size_t>(role));
}

ClusterId Topology::add_cluster(std::string name, NodeProfile profile, std::string fabric_description) {
  const ClusterId id(clusters_.size());
  clusters_.push_back({.name = std::move(name),
                       .profile = std::move(profile),
                       .fabric_description = std::move(fabric_description),
                       .gateway = SwitchId(switches_.size())});
  switches_.push_back({.name = "gateway", .cluster = id, .role = SwitchRole::Gateway});
  return id;
}

SwitchId Topology::add_switch(ClusterId cluster, std::string name, SwitchRole role) {
  const SwitchId id(switches_.size());
  switches_.push_back({.name = std::move(name), .cluster = cluster, .role = role});
  clusters_[cluster.index()].switches.push_back(id);
  return id;
}

CableId Topology::add_cable(const Cable& cable) {
  cables_.push_back(cable);
  return CableId(cables_.size() - 1);
}

NodeId Topology::add_node(Node node, std::span<const SwitchId> leaves) {
  const NodeId id(nodes_.size());
  const NodeProfile& profile = (*this)[node.cluster].profile;
  const Overheads& overheads = profile.overheads;
  node.first_gpu = GpuId(gpus_.size());
  node.gpus = static_cast<int>(leaves.size());
  for (const SwitchId leaf : leaves) {
    const auto attach = [&](Tier tier, double bytes_per_s, double delay_s, SwitchId upper) {
      return add_cable({tier, node.cluster, GpuId(gpus_.size()), {}, upper, bytes_per_s, delay_s});
    };
    const Gpu gpu{
        .node = id,
        .nvlink_domain = static_cast<std::uint32_t>(id.index()),
        .nvlink = attach(Tier::NvLink, profile.nvlink_bytes_per_s * overheads.nvlink_efficiency,
                         overheads.nvlink_delay_s, {}),
        .pcie = attach(Tier::Pcie, profile.pcie_bytes_per_s * overheads.fabric_efficiency, 0, {}),
        .nic = attach(Tier::Nic, profile.nic_bytes_per_s * overheads.fabric_efficiency, overheads.nic_delay_s,
                      leaf),
        .edge = leaf,
    };
    gpus_.push_back(gpu);
    switches_[leaf.index()].nic_cables.push_back(gpu.nic);
  }
  clusters_[node.cluster.index()].nodes.push_back(id);
  nodes_.push_back(std::move(node));
  return id;
}

CableId Topology::connect(SwitchId lower, SwitchId upper, Tier tier, double nominal_bytes_per_s) {
  const ClusterId cluster = (*this)[lower].cluster;
  const Overheads& overheads = (*this)[cluster].profile.overheads;
  const CableId cable = add_cable({tier,
                                   cluster,
                                   {},
                                   lower,
                                   upper,
                                   nominal_bytes_per_s * overheads.fabric_efficiency,
                                   overheads.switch_delay_s});
  switches_[lower.index()].ports.push_back({link_of(cable, Direction::Up), upper});
  switches_[upper.index()].ports.push_back({link_of(cable, Direction::Down), lower});
  return cable;
}

void Topology::add_storage(ClusterId cluster, double bytes_per_s) {
  clusters_[cluster.index()].storage =
      add_cable({.tier = Tier::Storage, .cluster = cluster, .capacity_bytes_per_s = bytes_per_s});
}

void Topology::add_wan(std::string name, ClusterId first, ClusterId second, double bytes_per_s,
                       double rtt_s) {
  const CableId cable =
      add_cable({Tier::Wan, {}, {}, (*this)[first].gateway, (*this)[second].gateway, bytes_per_s, rtt_s / 2});
  wan_.push_back({std::move(name), cable});
}

void Topology::assign_addresses(ClusterId cluster) {
  std::uint32_t next = 0;
  for (const SwitchId leaf : (*this)[cluster].switches) {
    for (const CableId cable : (*this)[leaf].nic_cables) {
      gpus_[(*this)[cable].gpu.index()].address = next++;
    }
  }
}

int Topology::local_index(GpuId gpu) const {
  return static_cast<int>(gpu.index() - (*this)[node_of(gpu)].first_gpu.index());
}

std::vector<double> Topology::healthy_capacities() const {
  std::vector<double> capacities;
  capacities.reserve(link_count());
  for (const Cable& cable : cables_) {
    capacities.insert(capacities.end(), 2, cable.capacity_bytes_per_s);
  }
  return capacities;
}

std::string Topology::name_of(NodeId node) const {
  return (*this)[(*this)[node].cluster].name + "/" + (*this)[node].name;
}

std::string Topology::name_of(GpuId gpu) const {
  return fmt::format("{}/gpu{}", name_of(node_of(gpu)), local_index(gpu));
}

std::string Topology::name_of(SwitchId id) const {
  return (*this)[(*this)[id].cluster].name + "/" + (*this)[id].name;
}

std::string Topology::name_of(CableId cable) const {
  const Cable& named = (*this)[cable];
  if (named.gpu.valid()) {
    return fmt::format("{}/{}{}", name_of(node_of(named.gpu)), tier_name(named.tier), local_index(named.gpu));
  }
  if (named.tier == Tier::Storage) {
    return (*this)[named.cluster].name + "/storage";
  }
  for (const WanLink& link : wan_) {
    if (link.cable == cable) {
      return "wan/" + link.name;
    }
  }
  return name_of(named.lower) + ":" + (*this)[named.upper].name;
}

std::string Topology::name_of(LinkId link) const {
  return name_of(cable_of(link)) + (direction_of(link) == Direction::Up ? " up" : " down");
}

Inventory count_inventory(const Topology& topology, ClusterId only) {
  Inventory inventory;
  const auto counted = [only](ClusterId cluster) { return !only.valid() || cluster == only; };
  for (const Node& node : topology.nodes()) {
    if (counted(node.cluster)) {
      ++inventory.nodes;
      inventory.spares += node.spare ? 1 : 0;
      inventory.gpus += static_cast<std::size_t>(node.gpus);
    }
  }
  for (const Switch& device : topology.switches()) {
    if (counted(device.cluster)) {
      inventory.leaves += device.role == SwitchRole::Leaf ? 1 : 0;
      inventory.spines += device.role == SwitchRole::Spine ? 1 : 0;
      inventory.cores += device.role == SwitchRole::Core ? 1 : 0;
    }
  }
  inventory.switches = inventory.leaves + inventory.spines + inventory.cores;
  for (const Cable& cable : topology.cables()) {
    inventory.switch_links += counted(cable.cluster) && joins_fabric_switches(cable.tier) ? 1 : 0;
  }
  return inventory;
}

}  // namespace fleetdrill

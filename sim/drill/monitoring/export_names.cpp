#include "sim/drill/monitoring/export_names.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/core/random.hpp"

namespace fleetdrill {
namespace {

/// The exporters' default ports.
constexpr std::array<int, 3> listening_ports = {9400, 9100, 9315};

std::string model_name(const std::string& preset) {
  static const std::map<std::string, std::string> names = {{"a100", "NVIDIA A100-SXM4-80GB"},
                                                           {"h100", "NVIDIA H100 80GB HBM3"},
                                                           {"h200", "NVIDIA H200"},
                                                           {"b200", "NVIDIA B200"},
                                                           {"gb200", "NVIDIA GB200"}};
  const auto found = names.find(preset);
  return found != names.end() ? found->second : preset;
}

std::string bus_id(int local) {
  return fmt::format("0000{:04X}:{:02X}:00.0", local / 8, 0x18 + local % 8 * 0x1C);
}

std::string adapter_name(const Topology& topology, CableId cable) {
  return fmt::format("mlx5_{}", topology[topology[cable].gpu].nic_number);
}

std::string adapter_port(const Cable& cable) { return std::to_string(cable.number.value_or(0) + 1); }

bool has(const PromLabels& labels, std::string_view name, const std::string& value) {
  const auto found = labels.find(name);
  return found != labels.end() && found->second == value;
}

}  // namespace

ExportNames::ExportNames(const Topology& topology, const ExportPlan& plan)
    : topology_(topology), plan_(plan), ports_(topology.switches().size()) {
  for (std::size_t index = 0; index < ports_.size(); ++index) {
    const Switch& device = topology.switches()[index];
    for (const CableId cable : device.nic_cables) {
      ports_[index].push_back(link_of(cable, Direction::Down));
    }
    for (const Port& port : device.ports) {
      if (forwards_traffic(topology[port.peer].role)) {
        ports_[index].push_back(port.link);
      }
    }
  }
  for (const SwitchId device : plan.switches) {
    parts_.emplace(topology[device].name, Part(device));
    parts_.emplace(guid_of(Part(device)), Part(device));
  }
  for (const NodeId node : plan.nodes) {
    parts_.emplace(topology[node].name, Part(node));
    for (const GpuId gpu : gpus_of(topology, Part(node))) {
      parts_.emplace(uuid_of(gpu), Part(gpu));
    }
  }
}

std::string ExportNames::guid_of(Part part) const {
  return fmt::format("0x{:016x}", RandomStream(0).fork(name_of(topology_, part)).bits(0));
}

std::string ExportNames::uuid_of(GpuId gpu) const {
  const RandomStream stream = RandomStream(0).fork(topology_.name_of(gpu));
  const std::string digits = fmt::format("{:016x}{:016x}", stream.bits(0), stream.bits(1));
  return fmt::format("GPU-{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(12, 4),
                     digits.substr(16, 4), digits.substr(20));
}

PromLabels ExportNames::target_in(Exporter exporter, ClusterId cluster, const std::string& host) const {
  const auto index = static_cast<std::size_t>(exporter);
  return {{"cluster", topology_[cluster].name},
          {"instance", fmt::format("{}:{}", host, listening_ports.at(index))},
          {"job", plan_.jobs.at(index)}};
}

PromLabels ExportNames::target(Exporter exporter, NodeId node) const {
  const ClusterId cluster = topology_[node].cluster;
  return target_in(
      exporter, cluster,
      exporter == Exporter::InfiniBand ? topology_[cluster].name + "-fabric" : topology_[node].name);
}

PromLabels ExportNames::of_gpu(GpuId gpu) const {
  const NodeId node = topology_.node_of(gpu);
  const int local = topology_.local_index(gpu);
  PromLabels labels = target(Exporter::Dcgm, node);
  labels.insert({{"gpu", std::to_string(local)},
                 {"UUID", uuid_of(gpu)},
                 {"pci_bus_id", bus_id(local)},
                 {"device", fmt::format("nvidia{}", local)},
                 {"modelName", model_name(topology_[topology_.cluster_of(gpu)].profile.preset)},
                 {plan_.hostname_label, topology_[node].name}});
  return labels;
}

PromLabels ExportNames::of_nic(CableId cable) const {
  PromLabels labels = target(Exporter::Node, topology_.node_of(topology_[cable].gpu));
  labels.insert({{"device", adapter_name(topology_, cable)}, {"port", adapter_port(topology_[cable])}});
  return labels;
}

PromLabels ExportNames::of_switch(SwitchId device) const {
  PromLabels labels = target(Exporter::InfiniBand, topology_[topology_[device].cluster].nodes.front());
  labels.insert({{"guid", guid_of(Part(device))},
                 {"lid", std::to_string(device.index() + 1)},
                 {"switch", topology_[device].name}});
  return labels;
}

PromLabels ExportNames::of_port(SwitchId device, std::size_t port) const {
  PromLabels labels = of_switch(device);
  labels.erase("lid");
  labels.erase("switch");
  labels["port"] = std::to_string(port);
  return labels;
}

PromLabels ExportNames::of_uplink(SwitchId device, std::size_t port) const {
  const LinkId link = ports_of(device).at(port - 1);
  const Cable& cable = topology_[cable_of(link)];
  PromLabels labels = of_port(device, port);
  labels["switch"] = topology_[device].name;
  if (cable.tier == Tier::Nic) {
    const std::string& host = topology_[topology_.node_of(cable.gpu)].name;
    labels.insert({{"uplink", fmt::format("{} {}", host, adapter_name(topology_, cable_of(link)))},
                   {"uplink_guid", guid_of(Part(cable_of(link)))},
                   {"uplink_lid", std::to_string(ports_.size() + cable.gpu.index() + 1)},
                   {"uplink_port", adapter_port(cable)},
                   {"uplink_type", "CA"}});
    return labels;
  }
  const SwitchId peer = direction_of(link) == Direction::Up ? cable.upper : cable.lower;
  const auto back = std::ranges::find(ports_of(peer), reverse_of(link));
  labels.insert({{"uplink", topology_[peer].name},
                 {"uplink_guid", guid_of(Part(peer))},
                 {"uplink_lid", std::to_string(peer.index() + 1)},
                 {"uplink_port", std::to_string(back - ports_of(peer).begin() + 1)},
                 {"uplink_type", "SW"}});
  return labels;
}

Part ExportNames::within(Part part, const PromLabels& labels) const {
  if (const SwitchId device = part.device(); device.valid()) {
    for (std::size_t port = 1; port <= ports_of(device).size(); ++port) {
      if (has(labels, "port", std::to_string(port))) {
        return Part(cable_of(ports_of(device)[port - 1]));
      }
    }
    return part;
  }
  for (const GpuId gpu : gpus_of(topology_, part)) {
    const int local = topology_.local_index(gpu);
    if (has(labels, "gpu", std::to_string(local)) || has(labels, "device", fmt::format("nvidia{}", local)) ||
        has(labels, "pci_bus_id", bus_id(local))) {
      return Part(gpu);
    }
  }
  for (const CableId cable :
       part.node().valid() ? nic_cables_of(topology_, part.node()) : std::vector<CableId>()) {
    if (has(labels, "device", adapter_name(topology_, cable)) &&
        (has(labels, "port", adapter_port(topology_[cable])) || !topology_[cable].number)) {
      return Part(cable);
    }
  }
  return part;
}

std::vector<Part> ExportNames::parts_named(const PromLabels& labels) const {
  const auto cluster = std::ranges::find_if(
      topology_.clusters(), [&](const Cluster& one) { return has(labels, "cluster", one.name); });
  const ClusterId only = cluster != topology_.clusters().end()
                             ? ClusterId(static_cast<std::size_t>(cluster - topology_.clusters().begin()))
                             : ClusterId();
  const auto look_up = [&](std::string_view value) {
    std::vector<Part> found;
    // A host may have its exporter's port or its adapter after it.
    const auto [first, end] = parts_.equal_range(value.substr(0, value.find_first_of(": ")));
    for (auto entry = first; entry != end; ++entry) {
      const Part part = entry->second;
      const ClusterId home = part.device().valid() ? topology_[part.device()].cluster
                                                   : topology_[node_of(topology_, part)].cluster;
      if (!only.valid() || home == only) {
        found.push_back(within(part, labels));
      }
    }
    return found;
  };
  for (const std::string_view name : {"UUID", "guid", "switch", "Hostname", "hostname", "instance"}) {
    const auto label = labels.find(name);
    if (std::vector<Part> found = look_up(label != labels.end() ? label->second : ""); !found.empty()) {
      return found;
    }
  }
  // A rule may have copied a name into a label of its own, such as `node`.
  constexpr std::array<std::string_view, 4> no_names = {"cluster", "gpu", "job", "port"};
  for (const auto& [name, value] : labels) {
    if (std::vector<Part> found = look_up(value); !found.empty() && std::ranges::count(no_names, name) == 0) {
      return found;
    }
  }
  return only.valid() ? std::vector{Part(only)} : std::vector<Part>();
}

}  // namespace fleetdrill

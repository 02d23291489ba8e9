#include "models/topology/fleet_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/topology/clos_fabric.hpp"

namespace fleetdrill {
namespace {

constexpr double most_gpus = 2'097'152;
constexpr double most_cables = 16'777'216;
constexpr int most_ports = 65'536;
/// Half the ports of a 64-port switch face down.
constexpr int usual_leaf_ports = 32;
constexpr Range link_rates{.low = 1, .high = 1e18};

const Section& cluster_section() {
  static const Section section{
      "clusters.NAME",
      "One site, with one kind of node and one fabric.",
      {
          {"nodes", ParamType::Integer, "Every node, spares included", "", {1, most_gpus}},
          {"spares",
           ParamType::Integer,
           "How many of the last nodes are kept for replacements",
           "0",
           {0, most_gpus}},
          {"node", ParamType::Nested, "The server: a preset's name, or an object"},
          {"fabric", ParamType::Nested, "The switches and cables"},
          {"storage", ParamType::Nested, "The shared checkpoint store"},
      }};
  return section;
}

const Section& fabric_section() {
  static const Section section{"clusters.NAME.fabric",
                               "Leaves, spines and cores are each numbered from 0 across the cluster.",
                               {
                                   {"kind",
                                    ParamType::Choice,
                                    "`leaf-spine` puts all NICs of a node on one leaf; `rail-optimized` puts "
                                    "NIC r of each node on rail r's leaf",
                                    "rail-optimized",
                                    {},
                                    {"leaf-spine", "rail-optimized"}},
                                   {"nodes_per_leaf",
                                    ParamType::Integer,
                                    "Nodes that share their leaves. Default: as many as fill 32 ports",
                                    "",
                                    {1, most_gpus}},
                                   {"spines",
                                    ParamType::Integer,
                                    "Spines in a pod, each with one cable to every leaf of it. Default: "
                                    "non-blocking, and none above a single leaf",
                                    "",
                                    {0, most_ports}},
                                   {"uplink", ParamType::Bandwidth,
                                    "Rate of a switch-to-switch cable. Default: the NIC's", "", link_rates},
                                   {"leaves_per_pod",
                                    ParamType::Integer,
                                    "Adds a third tier, which joins the pods",
                                    "",
                                    {1, most_ports}},
                                   {"cores_per_spine",
                                    ParamType::Integer,
                                    "Cores above each spine. Default: non-blocking",
                                    "",
                                    {1, most_ports}},
                               }};
  return section;
}

const Section& storage_section() {
  static const Section section{
      "clusters.NAME.storage",
      "Checkpoints that are given by size share this store.",
      {{"bandwidth", ParamType::Bandwidth, "What all writers get together", "", link_rates}}};
  return section;
}

const Section& wan_section() {
  static const Section section{
      "wan.NAME",
      "A link between the gateways of two clusters. Traffic may pass through a third cluster's gateway.",
      {
          {"between", ParamType::Nested, "The names of the two clusters"},
          {"bandwidth", ParamType::Bandwidth, "Rate in each direction", "", link_rates},
          {"rtt", ParamType::Time, "Round-trip time", "", {0, hour_s}},
      }};
  return section;
}

int non_blocking_spines(const ClosFabric& fabric, const NodeProfile& profile) {
  if (fabric.leaves() == 1 && fabric.leaves_per_pod == 0) {
    return 0;
  }
  const double ports = static_cast<double>(fabric.nodes_per_leaf) * profile.gpus / fabric.rails;
  const double needed = std::ceil(ports * profile.nic_bytes_per_s / fabric.uplink_bytes_per_s - 1e-9);
  return static_cast<int>(std::clamp<double>(needed, 1, most_ports + 1));
}

/// Completes `fabric`, which comes with its node counts, and returns its description.
std::string read_fabric(const Fields& fields, const NodeProfile& profile, ClosFabric& fabric) {
  const bool by_rail = fields.choice("kind") == 1;
  fabric.rails = by_rail ? profile.gpus : 1;
  fabric.nodes_per_leaf =
      fields.integer("nodes_per_leaf", std::max(1, usual_leaf_ports * fabric.rails / profile.gpus));
  fabric.uplink_bytes_per_s =
      fields.number("uplink", exact_quantity(profile.nic_bytes_per_s, Dimension::Bandwidth));
  if (fields.has("leaves_per_pod")) {
    fabric.leaves_per_pod = fields.integer("leaves_per_pod");
    fabric.cores_per_spine = fields.integer("cores_per_spine", fabric.leaves_per_pod);
  } else if (fields.has("cores_per_spine")) {
    fields.reject("cores_per_spine", "a third tier also needs 'leaves_per_pod'");
  }
  fabric.spines = fields.integer("spines", non_blocking_spines(fabric, profile));
  if (fabric.spines == 0 && (fabric.leaves() > 1 || fabric.leaves_per_pod > 0)) {
    fields.reject("spines", fmt::format("0 spines cannot join {} leaves", fabric.leaves()));
  }
  const int tiers = 1 + (fabric.spines > 0 ? 1 : 0) + (fabric.leaves_per_pod > 0 ? 1 : 0);
  return fmt::format("{}, {} tier{}", by_rail ? "rail-optimized" : "leaf-spine", tiers, tiers > 1 ? "s" : "");
}

void read_cluster(const std::string& name, const Input& input, Physics physics, Topology& topology) {
  if (name == "wan") {
    input.reject("a cluster cannot be named 'wan', which starts the names of WAN links");
  }
  const Fields fields(input, cluster_section());
  const NodeProfile profile = read_node_profile(fields.object("node"), physics);
  ClosFabric fabric{.nodes = fields.integer("nodes"), .spares = fields.integer("spares")};
  if (fabric.spares > fabric.nodes) {
    fields.reject("spares", fmt::format("{} spares are more than the cluster's {} nodes, which include them",
                                        fabric.spares, fabric.nodes));
  }
  const double gpus =
      static_cast<double>(topology.gpus().size()) + static_cast<double>(fabric.nodes) * profile.gpus;
  if (gpus > most_gpus) {
    fields.reject("nodes", fmt::format("{} nodes bring the fleet to {:.0f} GPUs; the limit is {:.0f}",
                                       fabric.nodes, gpus, most_gpus));
  }
  const std::string description =
      read_fabric(Fields(fields.object("fabric"), fabric_section()), profile, fabric);
  if (static_cast<double>(topology.cables().size()) + fabric.switch_cables() > most_cables) {
    fields.reject("fabric", fmt::format("it has {:.0f} cables; the fleet's limit is {:.0f}",
                                        fabric.switch_cables(), most_cables));
  }
  const ClusterId cluster = topology.add_cluster(name, profile, description);
  build_clos(topology, cluster, fabric);
  if (fields.has("storage")) {
    topology.add_storage(cluster, Fields(fields.input("storage"), storage_section()).number("bandwidth"));
  }
}

ClusterId read_cluster_name(const Input& input, const Topology& topology) {
  const auto& clusters = topology.clusters();
  const auto found = std::ranges::find(clusters, input.text(), &Cluster::name);
  if (found == clusters.end()) {
    input.reject(fmt::format("there is no cluster {}. {}", quote(input.text()),
                             suggest(input.text(), names_of(clusters))));
  }
  return ClusterId(static_cast<std::size_t>(found - clusters.begin()));
}

void read_wan_link(const std::string& name, const Input& input, Topology& topology) {
  const Fields fields(input, wan_section());
  const std::vector<Input> ends = fields.input("between").list();
  if (ends.size() != 2 || ends[0].text() == ends[1].text()) {
    fields.reject("between", "name two different clusters");
  }
  const ClusterId first = read_cluster_name(ends[0], topology);
  const ClusterId second = read_cluster_name(ends[1], topology);
  const double bytes_per_s = fields.number("bandwidth");
  topology.add_wan(name, first, second, bytes_per_s, fields.number("rtt"));
}

}  // namespace

Topology read_fleet(const Input& clusters, const Input& wan, Physics physics) {
  Topology topology;
  for (const auto& [name, input] : clusters.named()) {
    read_cluster(name, input, physics, topology);
  }
  if (topology.clusters().empty()) {
    clusters.reject("name at least one cluster");
  }
  for (const auto& [name, input] : wan.named()) {
    read_wan_link(name, input, topology);
  }
  return topology;
}

std::vector<const Section*> fleet_sections() {
  return {&cluster_section(), &node_section(), &fabric_section(), &storage_section(), &wan_section()};
}

}  // namespace fleetdrill

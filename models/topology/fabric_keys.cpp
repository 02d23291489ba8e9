#include "models/topology/fabric_keys.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

constexpr double most_cables = 16'777'216;
constexpr std::size_t longest_part_name = 253;
constexpr std::array<std::string_view, 4> kind_names = {"leaf-spine", "rail-optimized", "rail-only", "graph"};
constexpr std::array<std::string_view, 2> technology_names = {"infiniband", "roce"};

}  // namespace

const Section& fabric_section() {
  static const Section section{
      "clusters.NAME.fabric",
      "Every kind of fabric has these keys.",
      {
          {"kind",
           ParamType::Choice,
           "`leaf-spine` puts all NICs of a node on one leaf; `rail-optimized` puts NIC r of each node on "
           "rail r's leaf; `rail-only` has the same leaves, and no path between rails but NVLink; `graph` "
           "lists every switch and cable",
           "rail-optimized",
           {},
           {kind_names.begin(), kind_names.end()}},
          {"uplink", ParamType::Bandwidth, "Rate of a switch-to-switch cable. Default: the NIC's", "",
           link_rates},
          {"technology",
           ParamType::Choice,
           "Under calibrated physics it sets the protocol overhead and the delays",
           "infiniband",
           {},
           {technology_names.begin(), technology_names.end()}},
          {"lossless", ParamType::Boolean,
           "A full queue pauses the link that feeds it, so congestion can spread. Only RoCE can do without",
           "true"},
          {"reduces_in_network", ParamType::Boolean, "The switches can reduce (SHARP). InfiniBand only",
           "false"},
      }};
  return section;
}

std::string_view technology_name(Technology technology) {
  return technology_names.at(static_cast<std::size_t>(technology));
}

std::string describe_fabric(FabricKind kind, int tiers) {
  return fmt::format("{}, {} tier{}", kind_names.at(static_cast<std::size_t>(kind)), tiers,
                     tiers > 1 ? "s" : "");
}

double read_uplink_bytes_per_s(const Fields& fabric, const NodeProfile& profile) {
  return fabric.number("uplink", exact_quantity(profile.nic_bytes_per_s, Dimension::Bandwidth));
}

int read_spares(const Fields& cluster, int nodes, const NodeProfile& profile, const Topology& topology) {
  const int spares = cluster.integer("spares");
  if (spares > nodes) {
    cluster.reject("spares", fmt::format("{} spares are more than the cluster's {} nodes, which include them",
                                         spares, nodes));
  }
  const double gpus = static_cast<double>(topology.gpus().size()) + static_cast<double>(nodes) * profile.gpus;
  if (gpus > most_gpus) {
    cluster.reject("nodes", fmt::format("{} nodes bring the fleet to {:.0f} GPUs; the limit is {:.0f}", nodes,
                                        gpus, most_gpus));
  }
  return spares;
}

void check_cable_count(const Fields& fabric, double cables, const Topology& topology) {
  if (static_cast<double>(topology.cables().size()) + cables > most_cables) {
    fabric.self().reject(
        fmt::format("it has {:.0f} cables; the fleet's limit is {:.0f}", cables, most_cables));
  }
}

const std::string& read_part_name(const Input& name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.' || letter >= 0x80;
  };
  const std::string& text = name.text();
  if (text.empty() || text.size() > longest_part_name || !std::ranges::all_of(text, allowed)) {
    name.reject(fmt::format("{} cannot be a name: use up to {} letters, digits, '.', '-' and '_'",
                            quote(text), longest_part_name));
  }
  return text;
}

}  // namespace fleetdrill

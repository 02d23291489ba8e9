#include "models/topology/clos_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "models/topology/clos_fabric.hpp"
#include "models/topology/fabric_keys.hpp"

namespace fleetdrill {
namespace {

/// Half the ports of a 64-port switch face down.
constexpr int usual_leaf_ports = 32;
/// Ratios such as 32:11 can be written as "2.909:1".
constexpr double ratio_tolerance = 1e-3;

/// One tier's choice of how many switches stand above each of its own.
struct Uplinks {
  std::string_view count_key;
  std::string_view ratio_key;
  std::string_view below;
  std::string_view above;
  /// The switches above that would make it non-blocking.
  double non_blocking = 0;
};

/// 0 unless it is a number above 0.
double ratio_term(std::string_view text) {
  const double term = parse_number(text).value_or(0);
  return term >= 1e-6 && term <= 1e6 ? term : 0;
}

double read_ratio(const Input& input) {
  const std::string_view text = input.value().as_text();
  const std::size_t colon = text.find(':');
  const double down = ratio_term(text.substr(0, colon));
  const double up = colon == std::string_view::npos ? 0 : ratio_term(text.substr(colon + 1));
  if (down == 0 || up == 0) {
    input.reject(
        fmt::format(R"({} is not a ratio of two numbers above 0, such as "2:1")", input.value().describe()));
  }
  return down / up;
}

int read_count(const Fields& fields, const Uplinks& uplinks, bool needed) {
  const auto limited = [](double count) {
    return static_cast<int>(std::clamp<double>(count, 1, most_ports + 1));
  };
  if (!fields.has(uplinks.ratio_key)) {
    return fields.integer(uplinks.count_key, needed ? limited(std::ceil(uplinks.non_blocking - 1e-9)) : 0);
  }
  const Input ratio = fields.input(uplinks.ratio_key);
  const double wanted = uplinks.non_blocking / read_ratio(ratio);
  const auto outcome = [&](double count) {
    return fmt::format("{:.4g}:1 with {:.0f}", uplinks.non_blocking / count, count);
  };
  if (std::abs(std::round(wanted) / wanted - 1) > ratio_tolerance) {
    ratio.reject(fmt::format("the ports cannot give {}: each {} would need {:.4g} {}. The nearest is {}{}",
                             quote(ratio.text()), uplinks.below, wanted, uplinks.above,
                             outcome(std::ceil(wanted)),
                             wanted > 1 ? ", or " + outcome(std::floor(wanted)) : ""));
  }
  const int count = fields.integer(uplinks.count_key, limited(std::round(wanted)));
  if (count != std::round(wanted)) {
    ratio.reject(fmt::format("{} takes {:.0f} {} above each {}, but '{}' is {}. Give only one of the two",
                             quote(ratio.text()), wanted, uplinks.above, uplinks.below, uplinks.count_key,
                             count));
  }
  return count;
}

void read_spines(const Fields& fields, const NodeProfile& profile, ClosFabric& fabric) {
  fabric.parallel_cables = fields.integer("parallel_cables");
  const double down_bytes_per_s = static_cast<double>(fabric.nodes_per_leaf) * profile.gpus /
                                  fabric.leaves_per_group() * profile.nic_bytes_per_s;
  const double non_blocking = down_bytes_per_s / (fabric.parallel_cables * fabric.uplink_bytes_per_s);
  fabric.spines = read_count(fields, {"spines", "oversubscription", "leaf", "spines", non_blocking},
                             fabric.needs_spines());
  if (fabric.spines == 0 && fabric.needs_spines()) {
    fields.reject("spines", fmt::format("0 spines cannot join {} leaves", fabric.leaves() / fabric.islands));
  }
}

void read_pods(const Fields& fields, ClosFabric& fabric) {
  if (!fields.has("leaves_per_pod")) {
    for (const std::string_view key : {"cores_per_spine", "core_oversubscription", "core_parallel_cables"}) {
      if (fields.has(key)) {
        fields.reject(key, "a third tier also needs 'leaves_per_pod'");
      }
    }
    return;
  }
  fabric.leaves_per_pod = fields.integer("leaves_per_pod");
  if (const int unit = fabric.islands * fabric.nic_ports; fabric.leaves_per_pod % unit != 0) {
    fields.reject("leaves_per_pod",
                  fmt::format("{} is not a multiple of {}: a pod holds {}", fabric.leaves_per_pod, unit,
                              fabric.islands > 1 ? "as many leaves of each rail" : "both leaves of a NIC"));
  }
}

void read_cores(const Fields& fields, ClosFabric& fabric) {
  fabric.core_parallel_cables = fields.integer("core_parallel_cables");
  const double non_blocking = static_cast<double>(fabric.leaves_per_pod) / fabric.islands *
                              fabric.parallel_cables / fabric.core_parallel_cables;
  fabric.cores_per_spine =
      read_count(fields, {"cores_per_spine", "core_oversubscription", "spine", "cores", non_blocking}, true);
}

}  // namespace

const Section& clos_section() {
  static const Section section{
      "clusters.NAME.fabric, of kind leaf-spine, rail-optimized or rail-only",
      "Leaves, spines and cores are each numbered from 0 across the cluster.",
      {
          {"nodes_per_leaf",
           ParamType::Integer,
           "Nodes that share their leaves. Default: as many as fill 32 ports",
           "",
           {1, most_gpus}},
          {"nic_ports",
           ParamType::Integer,
           "With 2, each NIC has two ports of half its rate, on the two leaves of a pair",
           "1",
           {1, 2}},
          {"spines",
           ParamType::Integer,
           "Spines in a pod, each cabled to every leaf of it; under `rail-only`, for each rail. Default: "
           "non-blocking, and none above a single leaf",
           "",
           {0, most_ports}},
          {"oversubscription", ParamType::Text,
           "A full leaf's rate down to its rate up, such as `2:1`. It sets `spines`"},
          {"parallel_cables",
           ParamType::Integer,
           "Cables from a leaf to each of its spines",
           "1",
           {1, most_parallel_cables}},
          {"leaves_per_pod",
           ParamType::Integer,
           "Adds a third tier, which joins the pods. The leaves of all rails count",
           "",
           {1, most_ports}},
          {"cores_per_spine",
           ParamType::Integer,
           "Cores above each spine. Default: non-blocking",
           "",
           {1, most_ports}},
          {"core_oversubscription", ParamType::Text,
           "A spine's rate down to its rate up in a full pod, such as `2:1`. It sets `cores_per_spine`"},
          {"core_parallel_cables",
           ParamType::Integer,
           "Cables from a spine to each of its cores",
           "1",
           {1, most_parallel_cables}},
      },
      &fabric_section()};
  return section;
}

void read_clos(const Fields& cluster_fields, const Fields& fields, ClusterId cluster, Topology& topology) {
  const NodeProfile& profile = topology[cluster].profile;
  const auto kind = static_cast<FabricKind>(fields.choice("kind"));
  ClosFabric fabric{.nodes = cluster_fields.integer("nodes")};
  fabric.spares = read_spares(cluster_fields, fabric.nodes, profile, topology);
  fabric.racks = read_rack_plan(cluster_fields, profile);
  fabric.rails = kind == FabricKind::LeafSpine ? 1 : profile.gpus;
  fabric.islands = kind == FabricKind::RailOnly ? fabric.rails : 1;
  fabric.nic_ports = fields.integer("nic_ports");
  fabric.nodes_per_leaf =
      fields.integer("nodes_per_leaf", std::max(1, usual_leaf_ports * fabric.rails / profile.gpus));
  fabric.uplink_bytes_per_s = read_uplink_bytes_per_s(fields, profile);
  read_pods(fields, fabric);
  read_spines(fields, profile, fabric);
  if (fabric.leaves_per_pod > 0) {
    read_cores(fields, fabric);
  }
  check_cable_count(fields, fabric.switch_cables(), topology);

  const int tiers = 1 + (fabric.spines > 0 ? 1 : 0) + (fabric.leaves_per_pod > 0 ? 1 : 0);
  topology.edit(cluster).fabric_description = describe_fabric(kind, tiers);
  topology.edit(cluster).has_rails = kind != FabricKind::LeafSpine;
  build_clos(topology, cluster, fabric);
}

}  // namespace fleetdrill

#include <array>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/map/fleet_moment.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_ailments_told = 5;

std::string rate_text(double bytes_per_s) {
  return std::isinf(bytes_per_s) ? "no limit" : format_quantity(bytes_per_s, Dimension::Bandwidth);
}

std::string what_it_is(const RecordedFleet& fleet, ShownPart part) {
  constexpr std::array<std::string_view, 5> roles = {"Leaf switch", "Spine switch", "Core switch", "Gateway",
                                                     "NIC"};
  switch (part.kind) {
    case ShownKind::Node: {
      const RecordedFleet::NodeRow& node = fleet.nodes[part.row];
      return fmt::format("{} of {}, {}", node.spare ? "Spare node" : "Node", counted(node.gpus, "GPU"),
                         fleet.clusters[node.cluster].preset);
    }
    case ShownKind::Gpu:
      return fmt::format("GPU that sends through nic{}", fleet.gpus[part.row].nic);
    case ShownKind::Nic: {
      std::string text = fmt::format("NIC of {}", rate_text(fleet.gpus[part.row].nic_bytes_per_s));
      for (const std::uint32_t leaf : fleet.leaves_of(part.row)) {
        text += ", to " + fleet.switches[leaf].name;
      }
      return text;
    }
    case ShownKind::Switch:
      return fmt::format("{} with {} to switches",
                         roles.at(static_cast<std::size_t>(fleet.switches[part.row].role)),
                         counted(fleet.switches[part.row].cables.size(), "cable"));
    case ShownKind::Cable:
      return fmt::format("Cable, {} each way", rate_text(fleet.cables[part.row].capacity_bytes_per_s));
    case ShownKind::Wan: {
      const RecordedFleet::WanRow& link = fleet.wan[part.row];
      return fmt::format("WAN link from {} to {}, {}, round trip {}", fleet.clusters[link.clusters[0]].name,
                         fleet.clusters[link.clusters[1]].name, rate_text(link.capacity_bytes_per_s),
                         format_metric(link.rtt_s, MetricUnit::Seconds));
    }
    case ShownKind::Cluster:
      break;
  }
  const RecordedFleet::ClusterRow& cluster = fleet.clusters[part.row];
  return fmt::format("Cluster{} of {} and {}; {}", cluster.region.empty() ? "" : " in " + cluster.region,
                     counted(cluster.nodes, "node"), counted(cluster.gpus, "GPU"), cluster.fabric);
}

std::string tenure_text(const FleetMoment& moment, std::uint32_t node) {
  const NodeTenure& tenure = moment.tenure(node);
  const std::vector<StudyWorkload>& workloads = moment.policy().workloads;
  if (!tenure.holder) {
    return tenure.cordoned ? "Out of service" : "Idle";
  }
  return fmt::format("Held by {}{}",
                     *tenure.holder < workloads.size() ? workloads[*tenure.holder].name : "other work",
                     tenure.cordoned ? ", and cordoned" : "");
}

std::string load_text(const FleetMoment& moment, ShownPart part, double load) {
  const StudyRun& run = moment.policy().first;
  const bool is_in_node = moment.fleet().node_of(part).has_value();
  const bool is_own_nic = is_in_node && part.kind != ShownKind::Node && run.past.frame_s(LoadLayer::Gpus) > 0;
  std::string_view what = "Utilisation";
  double over_s = part.kind == ShownKind::Wan ? run.bin_s : run.past.frame_s(LoadLayer::Cables);
  if (is_in_node) {
    what = is_own_nic ? "NIC's utilisation" : "Utilisation of the node's busiest NIC";
    over_s = run.past.frame_s(is_own_nic ? LoadLayer::Gpus : LoadLayer::Nodes);
  } else if (part.kind == ShownKind::Switch) {
    what = "Utilisation of its busiest port";
    over_s = run.past.frame_s(LoadLayer::Switches);
  }
  return fmt::format("{}: about {:.{}f}%, as a mean over {}", what, 100 * load,
                     load > 0 && load < 0.03 ? 1 : 0, format_metric(over_s, MetricUnit::Seconds));
}

std::string ailment_text(const FleetMoment& moment, const AilmentSpan& span, const std::string& name) {
  const std::vector<Event>& events = moment.policy().first.events;
  std::string text = spoken_title(part_condition_names.at(static_cast<std::size_t>(span.condition)));
  if (span.name != name) {
    text += " at " + span.name.substr(span.name.rfind('/') + 1);
  }
  if (span.event.index() < events.size()) {
    const Event& fault = events[span.event.index()];
    text += fmt::format(": {}{}{}", spoken(fault.what), fault.detail.empty() ? "" : ", ", fault.detail);
  }
  return fmt::format("{}, since {}", text, format_reading(span.start_s, moment_unit));
}

}  // namespace

std::string describe_size(const MapGroup& group) {
  return counted(group.nodes, "node") + ", " + counted(group.gpus, "GPU");
}

std::vector<std::string> describe_part(const FleetMoment& moment, ShownPart part) {
  const std::string name = moment.fleet().name_of(part);
  std::vector<std::string> lines = {name, what_it_is(moment.fleet(), part)};
  if (const auto node = moment.fleet().node_of(part)) {
    lines.push_back(tenure_text(moment, *node));
  } else if (moment.is_withdrawn(part)) {
    lines.emplace_back("Drained");
  }
  const std::vector<const AilmentSpan*> ailments = moment.ailments_of(part);
  for (std::size_t index = 0; index < std::min(ailments.size(), most_ailments_told); ++index) {
    lines.push_back(ailment_text(moment, *ailments[index], name));
  }
  if (ailments.size() > most_ailments_told) {
    lines.push_back(fmt::format("and {} more", ailments.size() - most_ailments_told));
  } else if (ailments.empty() && part.kind != ShownKind::Cluster) {
    lines.emplace_back("No fault");
  }
  if (const std::optional<double> load = moment.load(part)) {
    lines.push_back(load_text(moment, part, *load));
  }
  for (std::string& line : lines) {
    line = displayable(line);
  }
  return lines;
}

}  // namespace fleetdrill

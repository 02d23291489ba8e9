#include "cli/describe_graphviz.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "models/core/sorted.hpp"
#include "models/core/units.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_single_hosts = 48;
/// Beyond these a picture is a smear, and `dot` takes minutes.
constexpr std::size_t most_single_switches = 128;
constexpr std::size_t most_switch_pairs = 600;
constexpr std::size_t most_labelled_lines = 40;
constexpr std::size_t widest_dot_name = 48;
constexpr std::string_view amber = "#d97706";

/// In quotes. Graphviz reads entities and backslashes even there.
std::string dot_text(const std::vector<std::string>& lines) {
  std::string text = "\"";
  for (const std::string& line : lines) {
    text += &line == &lines.front() ? "" : "\\n";
    for (const char letter : printable(line)) {
      text += letter == '"' || letter == '\\' ? "\\" : "";
      text += letter;
      text += letter == '&' ? "amp;" : "";
    }
  }
  return text + '"';
}

template <typename Key>
Key commonest(const std::map<Key, std::size_t>& counts) {
  const auto by_count = [](const auto& entry) { return std::pair(entry.second, entry.first); };
  return counts.empty() ? Key() : std::ranges::max_element(counts, {}, by_count)->first;
}

/// Hosts or switches that are drawn as one.
struct DotBox {
  /// 0 for hosts, then a switch's role and 1.
  std::size_t column = 0;
  std::vector<std::string> names;
  /// Of its members, those with fewer cables up than is usual in their column.
  std::size_t short_members = 0;
  std::size_t fewest_cables_up = 0;
};

class ClusterDrawing {
 public:
  ClusterDrawing(const Topology& topology, ClusterId cluster)
      : topology_(topology), id_(cluster), cluster_(topology[cluster]) {
    for (const Cable& cable : topology.cables()) {
      if (cable.cluster == cluster && (cable.tier == Tier::Nic || joins_fabric_switches(cable.tier))) {
        cables_.push_back(&cable);
        ++rates_[cable.tier][cable.nominal_bytes_per_s];
      }
    }
    place_switches();
    place_hosts();
    mark_short_ones();
    for (const Cable* cable : cables_) {
      const std::size_t lower = cable->tier == Tier::Nic ? host_boxes_.at(topology.node_of(cable->gpu))
                                                         : switch_boxes_.at(cable->lower);
      ++lines_[{lower, switch_boxes_.at(cable->upper), cable->tier}][cable->nominal_bytes_per_s];
    }
    for (const auto& [ends, rates] : lines_) {
      ++bundles_[std::get<Tier>(ends)][rates];
    }
  }

  [[nodiscard]] std::string text(bool with_gateway) const {
    const Inventory parts = count_inventory(topology_, id_);
    std::string dot =
        fmt::format("  subgraph cluster_{} {{\n    label={}; fontsize=14; color=\"#cbd5e1\";\n", id_.index(),
                    dot_text({fmt::format("{}: {}, {}, {}", cluster_.name, counted(parts.nodes, "node"),
                                          counted(parts.gpus, "GPU"), cluster_.fabric_description),
                              usual_bundles(), "Amber: slower, or fewer, than usual"}));
    for (std::size_t column = 0; column < usual_cables_up_.size(); ++column) {
      dot += column_text(column);
    }
    for (const auto& [ends, rates] : lines_) {
      dot += line_text(ends, rates);
    }
    return dot + (with_gateway ? gateway_text() : "") + "  }\n";
  }

 private:
  using LineEnds = std::tuple<std::size_t, std::size_t, Tier>;
  using CablesByRate = std::map<double, std::size_t>;

  template <typename Key>
  std::size_t add_to_box(std::map<Key, std::size_t>& boxes, const Key& key, std::size_t column,
                         const std::string& name) {
    const auto [entry, is_new] = boxes.try_emplace(key, boxes_.size());
    if (is_new) {
      boxes_.push_back({column});
    }
    boxes_[entry->second].names.push_back(name);
    return entry->second;
  }

  /// In a large fabric the leaves of a pod are one box, its spines another, and all cores a third.
  void place_switches() {
    boost::disjoint_sets_with_storage<> pods(topology_.switches().size());
    std::set<std::pair<SwitchId, SwitchId>> pairs;
    for (const Cable* cable : cables_) {
      if (cable->tier != Tier::Nic) {
        pairs.emplace(cable->lower, cable->upper);
      }
      if (cable->tier == Tier::LeafSpine) {
        pods.union_set(cable->lower.index(), cable->upper.index());
      }
    }
    const bool singly = pairs.size() * topology_.clusters().size() <= most_switch_pairs &&
                        cluster_.switches.size() <= most_single_switches;
    std::map<std::pair<SwitchRole, std::size_t>, std::size_t> boxes;
    for (const SwitchId id : cluster_.switches) {
      const Switch& device = topology_[id];
      const bool has_pod = device.role != SwitchRole::Core && !device.ports.empty();
      const std::size_t group = has_pod ? pods.find_set(id.index()) : 0;
      switch_boxes_[id] = add_to_box(boxes, std::pair(device.role, singly ? id.index() : group),
                                     static_cast<std::size_t>(device.role) + 1, device.name);
    }
  }

  /// Of many hosts, those that go to the same boxes are one.
  void place_hosts() {
    std::map<NodeId, std::vector<std::size_t>> leaves;
    for (const Cable* cable : cables_) {
      if (cable->tier == Tier::Nic) {
        leaves[topology_.node_of(cable->gpu)].push_back(switch_boxes_.at(cable->upper));
      }
    }
    std::map<std::vector<std::size_t>, std::size_t> boxes;
    for (auto& [node, key] : leaves) {
      sort_unique(key);
      host_boxes_[node] =
          add_to_box(boxes, leaves.size() <= most_single_hosts ? std::vector<std::size_t>{node.index()} : key,
                     0, topology_[node].name);
    }
  }

  void mark_short_ones() {
    std::map<NodeId, std::size_t> of_hosts;
    std::map<SwitchId, std::size_t> of_switches;
    for (const Cable* cable : cables_) {
      if (cable->tier == Tier::Nic) {
        ++of_hosts[topology_.node_of(cable->gpu)];
      } else if (topology_[cable->lower].role != topology_[cable->upper].role) {
        ++of_switches[cable->lower];
      }
    }
    // Each member's box, and its cables up.
    std::vector<std::pair<std::size_t, std::size_t>> members;
    members.reserve(host_boxes_.size() + switch_boxes_.size());
    for (const auto& [node, box] : host_boxes_) {
      members.emplace_back(box, of_hosts[node]);
    }
    for (const auto& [device, box] : switch_boxes_) {
      members.emplace_back(box, of_switches[device]);
    }
    std::array<std::map<std::size_t, std::size_t>, 4> counts;
    for (const auto& [box, cables] : members) {
      ++counts.at(boxes_[box].column)[cables];
    }
    std::ranges::transform(counts, usual_cables_up_.begin(), commonest<std::size_t>);
    for (const auto& [position, cables] : members) {
      DotBox& box = boxes_[position];
      if (cables < usual_cables_up_.at(box.column)) {
        box.fewest_cables_up = box.short_members++ == 0 ? cables : std::min(box.fewest_cables_up, cables);
      }
    }
  }

  static std::vector<std::string> bundle_words(const CablesByRate& rates) {
    std::vector<std::string> kinds;
    kinds.reserve(rates.size());
    for (const auto& [rate, count] : rates) {
      kinds.push_back(fmt::format("{} × {}", count, format_quantity(rate, Dimension::Bandwidth)));
    }
    return kinds;
  }

  /// Said once, so that only the lines that differ need a label.
  [[nodiscard]] std::string usual_bundles() const {
    std::vector<std::string> words;
    words.reserve(bundles_.size());
    for (const auto& [tier, bundles] : bundles_) {
      words.push_back(fmt::format("{}", fmt::join(bundle_words(commonest(bundles)), " + ")));
    }
    return fmt::format("Most lines, from the left: {}", fmt::join(words, ", then "));
  }

  [[nodiscard]] std::string id_of(std::size_t box) const { return fmt::format("c{}_{}", id_.index(), box); }

  [[nodiscard]] std::vector<std::string> label_of(const DotBox& box) const {
    constexpr std::array<std::string_view, 4> plurals = {"hosts", "leaves", "spines", "cores"};
    const std::string_view noun = box.column == 0 ? "NIC" : "uplink";
    const std::size_t usual = usual_cables_up_.at(box.column);
    std::vector<std::string> lines = {shortened(box.names.front(), widest_dot_name)};
    if (box.names.size() > 1) {
      lines = {fmt::format("{} {}", box.names.size(), plurals.at(box.column)),
               fmt::format("{} … {}", lines.front(), shortened(box.names.back(), widest_dot_name))};
    }
    if (box.short_members > 0) {
      lines.push_back(box.names.size() == 1
                          ? fmt::format("{} of {}", box.fewest_cables_up, counted(usual, noun))
                          : fmt::format("{} with fewer than {}", box.short_members, counted(usual, noun)));
    }
    return lines;
  }

  /// Leaves follow their hosts, and all else keeps the order of the scenario.
  [[nodiscard]] std::vector<std::size_t> boxes_in(std::size_t column) const {
    std::vector<std::size_t> first_hosts(boxes_.size(), boxes_.size());
    for (const auto& [ends, rates] : lines_) {
      if (const auto [lower, upper, tier] = ends; tier == Tier::Nic && column == 1) {
        first_hosts[upper] = std::min(first_hosts[upper], lower);
      }
    }
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < boxes_.size(); ++position) {
      if (boxes_[position].column == column) {
        positions.push_back(position);
      }
    }
    std::ranges::stable_sort(positions, {}, [&](std::size_t position) { return first_hosts[position]; });
    return positions;
  }

  [[nodiscard]] std::string column_text(std::size_t column) const {
    constexpr std::array<std::string_view, 4> fills = {"#f1f5f9", "#dbeafe", "#dcfce7", "#ede9fe"};
    std::string dot;
    std::vector<std::string> ids;
    for (const std::size_t position : boxes_in(column)) {
      const DotBox& box = boxes_[position];
      dot += fmt::format("      {} [label={}, fillcolor=\"{}\"{}];\n", ids.emplace_back(id_of(position)),
                         dot_text(label_of(box)), fills.at(column),
                         box.short_members > 0 ? fmt::format(", color=\"{}\", penwidth=2", amber) : "");
    }
    // Left to itself, `dot` shuffles a column to save a few crossings.
    if (ids.size() > 1) {
      dot += fmt::format("      {} [style=invis];\n", fmt::join(ids, " -- "));
    }
    return dot.empty() ? "" : fmt::format("    {{ rank=same;\n{}    }}\n", dot);
  }

  [[nodiscard]] std::string line_text(const LineEnds& ends, const CablesByRate& rates) const {
    const auto [lower, upper, tier] = ends;
    const double usual = commonest(rates_.at(tier));
    const std::vector<std::string> kinds = bundle_words(rates);
    const bool is_slow = rates.begin()->first < usual;
    const bool is_usual = rates == commonest(bundles_.at(tier));
    const bool has_label = is_slow || (!is_usual && lines_.size() <= most_labelled_lines);
    const bool is_level = boxes_[lower].column == boxes_[upper].column;
    // A plain label would take a column of its own, with a place in it for every line.
    const std::string_view label = lines_.size() <= most_labelled_lines ? "label" : "xlabel";
    return fmt::format("    {}{} -- {}{} [tooltip={}{}{}];\n", id_of(lower), is_level ? "" : ":e",
                       id_of(upper), is_level ? "" : ":w", dot_text(kinds),
                       has_label ? fmt::format(", {}={}", label, dot_text(kinds)) : "",
                       is_slow ? fmt::format(R"(, color="{0}", fontcolor="{0}", penwidth=2)", amber) : "");
  }

  [[nodiscard]] std::string gateway_text() const {
    std::set<std::size_t> below;
    for (const Port& port : topology_[cluster_.gateway].ports) {
      below.insert(switch_boxes_.at(port.peer));
    }
    std::string dot = fmt::format("    gateway{} [label=\"gateway\", fillcolor=white];\n", id_.index());
    for (const std::size_t box : below) {
      dot += fmt::format("    {}:e -- gateway{}:w [style=dotted];\n", id_of(box), id_.index());
    }
    return dot;
  }

  const Topology& topology_;
  ClusterId id_;
  const Cluster& cluster_;
  std::vector<const Cable*> cables_;
  std::map<Tier, CablesByRate> rates_;
  std::vector<DotBox> boxes_;
  std::map<SwitchId, std::size_t> switch_boxes_;
  std::map<NodeId, std::size_t> host_boxes_;
  /// By column.
  std::array<std::size_t, 4> usual_cables_up_{};
  std::map<LineEnds, CablesByRate> lines_;
  /// How many lines stand for each set of cables.
  std::map<Tier, std::map<CablesByRate, std::size_t>> bundles_;
};

/// A box of its own, since `dot` lays out a labelled line between two clusters badly.
std::string wan_link_text(const Topology& topology, const WanLink& link) {
  const Cable& cable = topology[link.cable];
  return fmt::format(
      "  wan{0} [label={1}, fillcolor=\"#fef9c3\"];\n  gateway{2}:e -- wan{0}:w;\n  gateway{3}:e -- "
      "wan{0}:w;\n",
      link.cable.index(),
      dot_text({"wan/" + link.name,
                fmt::format("{}, RTT {}", format_quantity(cable.nominal_bytes_per_s, Dimension::Bandwidth),
                            format_quantity(2 * cable.delay_s, Dimension::Time))}),
      topology[cable.lower].cluster.index(), topology[cable.upper].cluster.index());
}

}  // namespace

std::string fabric_as_graphviz(const Topology& topology, std::string_view title) {
  std::string dot = fmt::format(
      "graph fleet {{\n"
      "  graph [label={}, labelloc=t, fontname=\"Helvetica\", fontsize=18, rankdir=LR, ranksep=1.6, "
      "nodesep=0.12, splines=line, outputorder=edgesfirst];\n"
      "  node [shape=box, style=\"rounded,filled\", color=\"#64748b\", fontname=\"Helvetica\", fontsize=11, "
      "height=0.3];\n"
      "  edge [color=\"#94a3b8\", fontcolor=\"#475569\", fontname=\"Helvetica\", fontsize=10];\n",
      dot_text({shortened(title, page_width)}));
  for (std::size_t index = 0; index < topology.clusters().size(); ++index) {
    dot += ClusterDrawing(topology, ClusterId(index)).text(!topology.wan().empty());
  }
  for (const WanLink& link : topology.wan()) {
    dot += wan_link_text(topology, link);
  }
  return dot + "}\n";
}

}  // namespace fleetdrill

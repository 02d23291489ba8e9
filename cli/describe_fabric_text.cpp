#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "cli/describe_fabric.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "models/topology/conduit_domains.hpp"
#include "models/topology/fabric_capacity.hpp"
#include "models/topology/fabric_keys.hpp"
#include "models/topology/node_groups.hpp"
#include "models/topology/storage.hpp"
#include "models/topology/switch_domains.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_domains_shown = 8;
constexpr std::size_t widest_switch_name = 24;

std::string share_text(double share) { return format_quantity(share, Dimension::Share); }
std::string rate_text(double bytes_per_s) { return format_quantity(bytes_per_s, Dimension::Bandwidth); }

std::string inventory_table(const Topology& topology) {
  std::vector<Align> columns(8, Align::Right);
  columns.front() = Align::Left;
  Table table(columns);
  table.add({"Cluster", "nodes", "spares", "GPUs", "switches", "switch links", "cables", "optics"});
  const auto add_row = [&](const std::string& name, const Inventory& parts) {
    std::vector<std::string> row = {"  " + name};
    for (const std::size_t count : {parts.nodes, parts.spares, parts.gpus, parts.switches, parts.switch_links,
                                    parts.cables(), parts.optics()}) {
      row.push_back(count_text(count));
    }
    table.add(row);
  };
  for (std::size_t index = 0; index < topology.clusters().size(); ++index) {
    add_row(topology.clusters()[index].name, count_inventory(topology, ClusterId(index)));
  }
  if (topology.clusters().size() > 1) {
    add_row("total", count_inventory(topology));
  }
  return table.render() + paragraph(
                              "Cables are switch links and NIC ports; each counts as two optics, since "
                              "copper is not told apart.");
}

std::string tier_text(const TierCapacity& tier) {
  std::string text =
      fmt::format("{} with up to {} in use", count_text(tier.switches), counted(tier.ports, "port"));
  if (const std::optional<double> ratio = tier.oversubscription) {
    text += *ratio >= 1 || *ratio == 0 ? fmt::format("; oversubscription {:.4g}:1", *ratio)
                                       : fmt::format("; oversubscription 1:{:.4g}", 1 / *ratio);
    text += fmt::format(" at worst; in all {} down, {} up", rate_text(tier.down_bytes_per_s),
                        rate_text(tier.up_bytes_per_s));
  }
  return text;
}

std::string loss_text(const SwitchLoss& loss) {
  std::string text = "cuts off nothing";
  if (loss.gpus_cut_off > 0) {
    text = fmt::format("cuts off {} on {}", counted(loss.gpus_cut_off, "GPU"),
                       counted(loss.nodes_affected, "node"));
    text += loss.nodes_cut_off > 0 ? fmt::format(" ({} wholly)", count_text(loss.nodes_cut_off)) : "";
  }
  if (loss.below > 0 && (loss.gpus_cut_off == 0 || loss.uplink_share_lost < 1)) {
    text += fmt::format("; the {} below it lose up to {} of their way up", count_text(loss.below),
                        share_text(loss.uplink_share_lost));
  }
  text += fmt::format("; {} of its tier", share_text(loss.tier_share_lost));
  return text + (loss.parts_from_wan ? "; parts the cluster from the WAN" : "");
}

void add_domains(const Topology& topology, ClusterId cluster, Table& table) {
  const std::vector<SwitchDomain> domains = switch_domains(topology, cluster);
  for (const SwitchDomain& domain : std::span(domains).first(std::min(domains.size(), most_domains_shown))) {
    const std::size_t others = domain.switches.size() - 1;
    table.add(
        {fmt::format("losing {}{}", shortened(topology[domain.switches.front()].name, widest_switch_name),
                     others > 0 ? fmt::format(" or {} like it", count_text(others)) : ""),
         loss_text(domain.loss)});
  }
  if (domains.size() > most_domains_shown) {
    table.add(
        {"losing any other", fmt::format("cuts off at most {}; --json lists them all",
                                         counted(domains[most_domains_shown].loss.gpus_cut_off, "GPU"))});
  }
}

std::string groups_text(const std::vector<NodeGroup>& groups) {
  std::size_t most_nodes = 0;
  for (const NodeGroup& group : groups) {
    most_nodes = std::max(most_nodes, group.nodes.size());
  }
  return fmt::format("{} with up to {}", count_text(groups.size()), counted(most_nodes, "node"));
}

std::string profile_text(const NodeProfile& node) {
  if (node.physics == Physics::Ideal) {
    return "none: ideal physics";
  }
  const ProfileBasis& basis = node.basis;
  return fmt::format("{}{}, {}: {} numbers are fitted to this GPU, {} to another, and {} assumed", basis.name,
                     basis.name == node.preset ? " (built in)" : "", basis.fitted ? "fitted" : "not fitted",
                     basis.fitted_numbers, basis.borrowed_numbers, basis.assumed_numbers);
}

std::string fabric_text(const Topology& topology, ClusterId id) {
  constexpr std::array<const char*, 3> plurals = {"leaves", "spines", "cores"};
  const Cluster& cluster = topology[id];
  Table table({Align::Left, Align::Left}, 2);
  table.add({"profile", profile_text(cluster.profile)});
  for (const TierCapacity& tier : tier_capacities(topology, id)) {
    table.add({plurals.at(static_cast<std::size_t>(tier.role)), tier_text(tier)});
  }
  if (const std::optional<Bisection> bisection = bisection_of(topology, id)) {
    table.add(
        {"bisection", fmt::format("{} from the first half of the nodes to the rest, {} of their NICs' rate",
                                  rate_text(bisection->bytes_per_s),
                                  share_text(bisection->bytes_per_s / bisection->full_bytes_per_s))});
  }
  table.add({"racks", groups_text(racks_of(topology, id))});
  table.add({"power feeds", groups_text(feeds_of(topology, id))});
  if (const std::string storage = describe_storage(topology, cluster); !storage.empty()) {
    table.add({"storage", storage});
  }
  add_domains(topology, id, table);
  return "\n" +
         paragraph(fmt::format("Fabric of {}: {}; {}; {}", cluster.name, cluster.profile.preset,
                               cluster.fabric_description, technology_name(cluster.technology))) +
         table.render();
}

std::string conduit_text(const Topology& topology, const Conduit& conduit) {
  std::vector<std::string> links;
  links.reserve(conduit.cables.size());
  for (const CableId cable : conduit.cables) {
    links.push_back(topology.name_of(cable));
  }
  const ConduitLoss loss = conduit_loss(topology, conduit);
  std::string text =
      fmt::format("takes {}, {} of the WAN; ", fmt::join(links, ", "), share_text(loss.wan_share_lost));
  if (loss.parted.empty()) {
    return text + fmt::format("{} to {} loses {} over all paths", topology[loss.first].name,
                              topology[loss.second].name, share_text(loss.pair_share_lost));
  }
  for (const std::vector<ClusterId>& group : loss.parted) {
    text += &group == loss.parted.data() ? "parts " : " from ";
    for (const ClusterId cluster : group) {
      text += (cluster == group.front() ? "" : ", ") + topology[cluster].name;
    }
  }
  return text;
}

}  // namespace

std::string clusters_text(const Topology& topology) {
  std::string text = inventory_table(topology);
  for (std::size_t index = 0; index < topology.clusters().size(); ++index) {
    text += fabric_text(topology, ClusterId(index));
  }
  return text;
}

std::string wan_text(const Topology& topology) {
  Table links({Align::Left, Align::Left}, 2);
  for (const WanLink& link : topology.wan()) {
    const Cable& cable = topology[link.cable];
    links.add(
        {link.name,
         fmt::format("{} to {}, {}, {} round trip{}", topology[topology[cable.lower].cluster].name,
                     topology[topology[cable.upper].cluster].name, rate_text(cable.capacity_bytes_per_s),
                     format_quantity(2 * cable.delay_s, Dimension::Time),
                     cable.loss > 0 ? ", loses " + share_text(cable.loss) + " of packets" : "")});
  }
  Table conduits({Align::Left, Align::Left}, 2);
  for (const Conduit& conduit : topology.conduits()) {
    conduits.add({"cutting " + conduit.name, conduit_text(topology, conduit)});
  }
  return (topology.wan().empty() ? "" : "\nWAN links\n" + links.render()) +
         (topology.conduits().empty() ? "" : "\nConduits\n" + conduits.render());
}

}  // namespace fleetdrill

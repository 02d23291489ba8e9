#include "models/incidents/site_report.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include <fmt/format.h>

#include "models/core/table_cells.hpp"

namespace fleetdrill {
namespace {

using enum MetricUnit;
using Tickets = std::vector<IncidentTicket>;

constexpr std::size_t most_rows = 2000;

Value owner_cell(const IncidentTicket& ticket) {
  return text_cell(ticket.owner ? team_name(*ticket.owner) : "nobody");
}

std::optional<double> mean_time_to(const Tickets& tickets, std::optional<double> IncidentTicket::*moment) {
  double total_s = 0;
  double count = 0;
  for (const IncidentTicket& ticket : tickets) {
    total_s += (ticket.*moment).value_or(ticket.opened_s) - ticket.opened_s;
    count += ticket.*moment ? 1 : 0;
  }
  return mean_of(total_s, count);
}

void write_incidents(const Tickets& tickets, MetricWriter& metrics) {
  const auto sum = [&](auto amount) {
    double total = 0;
    for (const IncidentTicket& ticket : tickets) {
      total += static_cast<double>(std::invoke(amount, ticket));
    }
    return total;
  };
  metrics.set("incidents", static_cast<double>(tickets.size()));
  for (std::size_t row = 0; row < severity_names.size(); ++row) {
    metrics.set(fmt::format("incidents_sev{}", row + 1),
                sum([row](const IncidentTicket& ticket) { return row_of(ticket.severity) == row; }));
  }
  metrics.set("incident_mtta_s", mean_time_to(tickets, &IncidentTicket::acknowledged_s));
  metrics.set("incident_mttr_s", mean_time_to(tickets, &IncidentTicket::closed_s));
  metrics.set("incidents_open", sum([](const IncidentTicket& ticket) { return !ticket.closed_s; }));
  metrics.set("incidents_repeated", sum(&IncidentTicket::is_repeat));
  metrics.set("incidents_from_change", sum(&IncidentTicket::follows_change));
  metrics.set("incidents_misrouted", sum(&IncidentTicket::had_wrong_owner));
  metrics.set("incidents_escalated", sum(&IncidentTicket::escalated));
  metrics.set("incident_handovers", sum(&IncidentTicket::handovers));
}

struct CapacitySums {
  double installed_gpus = 0;
  double available_gpus = 0;
  double usable_gpus = 0;

  void add(const SiteCapacity::Totals& site, double duration_s) {
    installed_gpus += site.installed_gpus;
    available_gpus += site.available_gpus.area_until(duration_s) / duration_s;
    usable_gpus += site.usable_gpus.area_until(duration_s) / duration_s;
  }

  void write(MetricWriter& metrics) const {
    metrics.set("installed_gpus", installed_gpus);
    metrics.set("usable_gpus", usable_gpus);
    metrics.set("availability", available_gpus / installed_gpus);
  }
};

std::string remarks_on(const IncidentTicket& ticket) {
  std::vector<std::string_view> remarks;
  for (const auto& [holds, word] :
       {std::pair(ticket.is_repeat, "repeat"), std::pair(ticket.follows_change, "change"),
        std::pair(ticket.had_wrong_owner, "misrouted"), std::pair(ticket.escalated, "escalated")}) {
    if (holds) {
      remarks.emplace_back(word);
    }
  }
  return fmt::format("{} on {}{}{}", ticket.signal, ticket.subject, remarks.empty() ? "" : "; ",
                     fmt::join(remarks, ", "));
}

}  // namespace

const MetricSpecs& site_report_metrics() {
  using enum Better;
  constexpr Prominence detail = Prominence::Detail;
  static const MetricSpecs specs = {
      {"availability", Share, Higher, detail, "GPU time on nodes that are alive, connected and not cordoned"},
      {"installed_gpus", Count, Neither, detail, "GPUs, spares included"},
      {"usable_gpus", Count, Higher, detail,
       "Mean of the available GPUs, each at the share of its speed that it has left"},
      {"incidents", Count, Lower, detail, "Incidents opened"},
      {"incidents_sev1", Count, Lower, detail, "Incidents whose worst grade was SEV-1"},
      {"incidents_sev2", Count, Lower, detail, "Incidents whose worst grade was SEV-2"},
      {"incidents_sev3", Count, Lower, detail, "Incidents whose worst grade was SEV-3"},
      {"incidents_sev4", Count, Lower, detail, "Incidents that never reached SEV-3"},
      {"incident_mtta_s", Seconds, Lower, detail,
       "Mean time from an incident's opening until somebody took it up, if anybody did"},
      {"incident_mttr_s", Seconds, Lower, detail,
       "Mean time from opening until work and parts were back, over closed incidents"},
      {"incidents_open", Count, Lower, detail, "Incidents open at the end"},
      {"incidents_repeated", Count, Lower, detail,
       "Incidents on a part that recently had one for the same team"},
      {"incidents_from_change", Count, Lower, detail,
       "Incidents with a fault that a rollout or drift brought"},
      {"incidents_misrouted", Count, Lower, detail, "Incidents that went to the wrong team first"},
      {"incidents_escalated", Count, Lower, detail, "Incidents that escalated"},
      {"incident_handovers", Count, Lower, detail, "Runbooks handed from one shift to the next"},
  };
  return specs;
}

const MetricSpecs& fleet_report_metrics() {
  static const MetricSpecs specs = [] {
    MetricSpecs made = site_report_metrics();
    for (MetricSpec& spec : made) {
      if (spec.name == "availability" || spec.name == "incidents_sev1" || spec.name == "incident_mttr_s") {
        spec.prominence = Prominence::Headline;
      }
    }
    made.push_back({"compliance", Share, Better::Higher, Prominence::Detail,
                    "That of the sites with an approved profile, each counted by its nodes"});
    return made;
  }();
  return specs;
}

std::string site_report_prefix(const std::string& site) { return "fleet.site." + site; }

void write_site_metrics(const Fleet& fleet, const SiteCapacity& capacity, const Tickets& tickets,
                        Metrics& metrics) {
  CapacitySums all;
  double compliant_nodes = 0;
  double approved_nodes = 0;
  for (std::size_t index = 0; index < fleet.topology.clusters().size(); ++index) {
    const ClusterId site(index);
    MetricWriter writer(metrics, site_report_prefix(fleet.topology[site].name), site_report_metrics());
    Tickets own = tickets;
    std::erase_if(own, [site](const IncidentTicket& ticket) { return ticket.site != site; });
    write_incidents(own, writer);
    CapacitySums sums;
    sums.add(capacity.of(site), fleet.duration_s);
    sums.write(writer);
    all.add(capacity.of(site), fleet.duration_s);
    if (const auto compliance = metrics.find(site_report_prefix(fleet.topology[site].name) + ".compliance");
        compliance != metrics.end() && compliance->second) {
      const auto nodes = static_cast<double>(fleet.topology[site].nodes.size());
      compliant_nodes += nodes * compliance->second.value_or(0);
      approved_nodes += nodes;
    }
  }
  MetricWriter writer(metrics, "fleet", fleet_report_metrics());
  writer.set("compliance", mean_of(compliant_nodes, approved_nodes));
  write_incidents(tickets, writer);
  all.write(writer);
}

ResultTable cross_site_table(const Topology& topology, const Metrics& metrics) {
  ResultTable table{"sites",
                    "Site by site",
                    {{"site", "site"},
                     {"availability", "availability", Share},
                     {"installed_gpus", "installed GPUs", Count},
                     {"usable_gpus", "usable GPUs", Count},
                     {"compliance", "compliance", Share},
                     {"incidents_sev1", "SEV-1", Count},
                     {"incidents_sev2", "SEV-2", Count},
                     {"incidents_sev3", "SEV-3", Count},
                     {"incidents_sev4", "SEV-4", Count},
                     {"incident_mttr_s", "MTTR", Seconds},
                     {"incidents_repeated", "repeats", Count},
                     {"incidents_from_change", "from change", Count},
                     {"incidents_open", "open at end", Count}}};
  const auto add_row = [&](std::string_view name, const std::string& prefix) {
    std::vector<Value>& row = table.rows.emplace_back(1, text_cell(name));
    for (std::size_t column = 1; column < table.columns.size(); ++column) {
      const auto metric = metrics.find(prefix + "." + table.columns[column].name);
      row.push_back(metric != metrics.end() ? figure_cell(metric->second) : Value::null());
    }
  };
  for (const Cluster& site : topology.clusters()) {
    add_row(site.name, site_report_prefix(site.name));
  }
  if (topology.clusters().size() > 1) {
    add_row("all sites", "fleet");
  }
  return table;
}

ResultTable incident_table(const Topology& topology, Tickets tickets) {
  ResultTable table{"incidents",
                    tickets.size() > most_rows
                        ? fmt::format("The {} worst of {} incidents", most_rows, tickets.size())
                        : "Incidents, the worst first",
                    {{"incident", "incident"},
                     {"site", "site"},
                     {"severity", "grade"},
                     {"opened_s", "opened", Seconds},
                     {"lasted_s", "lasted", Seconds},
                     {"gpus_out", "GPUs out", Count},
                     {"signals", "signals", Count},
                     {"owner", "owner"},
                     {"summary", "first signal"}}};
  std::ranges::stable_sort(
      tickets, {}, [](const IncidentTicket& one) { return std::pair(one.severity, -one.most_gpus_out); });
  tickets.resize(std::min(tickets.size(), most_rows));
  for (const IncidentTicket& ticket : tickets) {
    table.rows.push_back({text_cell(ticket.name), text_cell(topology[ticket.site].name),
                          text_cell(severity_names.at(row_of(ticket.severity))), figure_cell(ticket.opened_s),
                          ticket.closed_s ? figure_cell(*ticket.closed_s - ticket.opened_s) : Value::null(),
                          figure_cell(ticket.most_gpus_out), figure_cell(ticket.signals), owner_cell(ticket),
                          text_cell(remarks_on(ticket))});
  }
  return table;
}

ResultTable handover_table(const Topology& topology, const std::vector<OpenIncidents>& listings) {
  ResultTable table{"open_incidents",
                    "Incidents open at each handover",
                    {{"at_s", "at", Seconds},
                     {"incident", "incident"},
                     {"site", "site"},
                     {"severity", "grade"},
                     {"age_s", "age", Seconds},
                     {"owner", "owner"},
                     {"summary", "first signal"}}};
  for (auto [time_s, tickets] : listings) {
    std::ranges::stable_sort(tickets, {}, &IncidentTicket::severity);
    for (const IncidentTicket& ticket : tickets) {
      table.rows.push_back(
          {figure_cell(time_s), text_cell(ticket.name), text_cell(topology[ticket.site].name),
           text_cell(severity_names.at(row_of(ticket.severity))), figure_cell(time_s - ticket.opened_s),
           owner_cell(ticket), text_cell(remarks_on(ticket))});
    }
    if (tickets.empty()) {
      table.rows.emplace_back(table.columns.size()).front() = figure_cell(time_s);
      table.rows.back().back() = text_cell("none was open");
    }
  }
  return table;
}

}  // namespace fleetdrill

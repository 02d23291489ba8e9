#include "sim/drill/monitoring/page_matching.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/core/sorted.hpp"

namespace fleetdrill {
namespace {

/// Not valid for a part of the WAN, which belongs to every cluster.
ClusterId home_of(const Topology& topology, Part part) {
  if (const NodeId node = node_of(topology, part); node.valid()) {
    return topology[node].cluster;
  }
  if (const CableId cable = part.cable(); cable.valid()) {
    return topology[cable].tier == Tier::Wan ? ClusterId() : topology[cable].cluster;
  }
  return part.device().valid() ? topology[part.device()].cluster : part.cluster();
}

bool is_page(const FiredAlert& alert, const AlertPlan& plan) {
  return std::ranges::all_of(plan.paging_labels, [&](const auto& wanted) {
    const auto label = alert.labels.find(wanted.first);
    return std::ranges::count(wanted.second, label != alert.labels.end() ? label->second : "") > 0;
  });
}

std::string_view first_name_in(const ExportedSet& metrics, const ExportedSet& preferred) {
  const ExportedSet among = (metrics & preferred).any() ? metrics & preferred : metrics;
  std::size_t index = 0;
  while (!among[index]) {
    ++index;
  }
  return exported_metrics()[index].name;
}

}  // namespace

PageMatcher::PageMatcher(const Topology& topology, const ExportPlan& exported, const AlertPlan& alerts,
                         const ExportNames& names, const std::vector<PromRule>& rules,
                         const FaultHistory& history)
    : topology_(topology),
      exported_(exported),
      alerts_(alerts),
      names_(names),
      rules_(rules),
      history_(history) {}

/// Two parts have to do with each other if they have a cable in common.
std::vector<CableId> PageMatcher::footprint(Part part) const {
  std::vector<CableId> cables = cables_of(topology_, part);
  if (part.node().valid()) {
    std::ranges::copy(nic_cables_of(topology_, part.node()), std::back_inserter(cables));
  }
  return cables;
}

bool PageMatcher::share_cluster(Part first, Part second) const {
  const ClusterId one = home_of(topology_, first);
  const ClusterId other = home_of(topology_, second);
  return !one.valid() || !other.valid() || one == other;
}

bool PageMatcher::overlap(Part first, Part second) const {
  if (first.cluster().valid() || second.cluster().valid()) {
    return share_cluster(first, second);
  }
  const NodeId one = node_of(topology_, first);
  const NodeId other = node_of(topology_, second);
  if (one.valid() && other.valid() && one != other) {
    return false;
  }
  const std::vector<CableId> cables = footprint(first);
  return std::ranges::any_of(footprint(second),
                             [&](CableId cable) { return std::ranges::count(cables, cable) > 0; });
}

bool PageMatcher::reaches(const FaultTrace& trace, Part part, double time_s) const {
  if (trace.ground != PageGround::Work) {
    return overlap(trace.part, part);
  }
  if (!trace.workload.valid()) {
    return share_cluster(trace.part, part);
  }
  const auto is_held = [&](NodeId node) {
    return history_.held(node, trace.workload, trace.start_s, time_s);
  };
  if (const NodeId node = node_of(topology_, part); node.valid()) {
    return is_held(node);
  }
  const ClusterId cluster = home_of(topology_, part);
  return !cluster.valid() || std::ranges::any_of(topology_[cluster].nodes, is_held);
}

bool PageMatcher::fits(const FaultTrace& trace, const JudgedPage& page, double time_s) const {
  return (trace.shows_in & rules_[page.alert->rule].reads & exported_.metrics).any() &&
         (page.parts.empty() ||
          std::ranges::any_of(page.parts, [&](Part part) { return reaches(trace, part, time_s); }));
}

void PageMatcher::find_faults(JudgedPage& page) const {
  const double pending_s = page.alert->pending_s;
  std::vector<const FaultTrace*> candidates;
  for (const FaultTrace& trace : history_.traces) {
    if (trace.start_s <= pending_s && pending_s <= trace.end_s + alerts_.grace_s &&
        fits(trace, page, pending_s)) {
      candidates.push_back(&trace);
    }
  }
  if (candidates.empty()) {
    return;
  }
  // A dead host has no utilisation to show, but that says no more than another fault's stop of a job.
  const ExportedSet of_health = rules_[page.alert->rule].reads & ~exported_metrics_of_work();
  const auto ground_of = [&](const FaultTrace* trace) {
    const bool shows_only_in_work =
        trace->ground == PageGround::Symptom && (trace->shows_in & of_health).none();
    return shows_only_in_work ? PageGround::Work : trace->ground;
  };
  const FaultTrace* best = std::ranges::min(
      candidates, {}, [&](const FaultTrace* trace) { return std::pair(ground_of(trace), -trace->start_s); });
  page.ground = ground_of(best);
  // No rule can tell apart the faults that begin between two of its looks.
  const double blur_s =
      std::max(exported_.every_s, static_cast<double>(rules_[page.alert->rule].every_ms) / 1000);
  for (const FaultTrace* trace : candidates) {
    if (ground_of(trace) == page.ground && trace->start_s > best->start_s - blur_s) {
      page.faults.push_back(trace->fault);
    }
  }
  sort_unique(page.faults);
}

std::vector<JudgedPage> PageMatcher::judge(const std::vector<FiredAlert>& alerts) const {
  std::vector<JudgedPage> pages;
  for (const FiredAlert& alert : alerts) {
    if (is_page(alert, alerts_)) {
      find_faults(pages.emplace_back(JudgedPage{&alert, names_.parts_named(alert.labels)}));
    }
  }
  return pages;
}

std::set<std::string> PageMatcher::silent_alerts(const std::vector<FiredAlert>& alerts) const {
  std::set<std::string> names;
  for (const FiredAlert& alert : alerts) {
    if (!is_page(alert, alerts_)) {
      names.insert(rules_[alert.rule].name);
    }
  }
  return names;
}

bool PageMatcher::is_watched(std::size_t fault) const {
  const auto is_exported = [this](CableId id) {
    const Cable& cable = topology_[id];
    return (cable.gpu.valid() && std::ranges::binary_search(exported_.nodes, topology_.node_of(cable.gpu))) ||
           std::ranges::binary_search(exported_.switches, cable.lower) ||
           std::ranges::binary_search(exported_.switches, cable.upper) || cable.tier == Tier::Wan ||
           cable.tier == Tier::Storage;
  };
  return !exported_.is_narrowed ||
         std::ranges::any_of(history_.faults[fault].traces, [&](std::size_t position) {
           const FaultTrace& trace = history_.traces[position];
           return trace.ground == PageGround::Symptom &&
                  std::ranges::any_of(cables_of(topology_, trace.part), is_exported);
         });
}

std::string PageMatcher::why_missed(std::size_t fault, const std::vector<JudgedPage>& pages) const {
  ExportedSet symptoms;
  bool hits_work = false;
  for (const std::size_t position : history_.faults[fault].traces) {
    const FaultTrace& trace = history_.traces[position];
    hits_work = hits_work || trace.ground == PageGround::Work;
    if (trace.ground != PageGround::Symptom) {
      continue;
    }
    symptoms |= trace.shows_in;
    for (const JudgedPage& page : pages) {
      if (page.alert->pending_s < trace.start_s && trace.start_s < page.alert->resolved_s &&
          fits(trace, page, trace.start_s)) {
        return fmt::format("{} was active already", rules_[page.alert->rule].name);
      }
    }
  }
  if (symptoms.none()) {
    return hits_work ? "it shows only in utilisation and traffic" : "no exporter shows it";
  }
  if ((symptoms & exported_.metrics).none()) {
    return fmt::format("{} shows it, but is not exported", first_name_in(symptoms, symptoms));
  }
  ExportedSet read;
  for (const PromRule& rule : rules_) {
    read |= rule.is_alert ? rule.reads : ExportedSet();
  }
  const std::string_view name = first_name_in(symptoms & exported_.metrics, read);
  return (symptoms & exported_.metrics & read).any() ? fmt::format("no rule on {} paged for it", name)
                                                     : fmt::format("no rule reads {}", name);
}

}  // namespace fleetdrill

#include "models/change/compliance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "models/core/table_cells.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_findings_listed = 2000;

}  // namespace

ComplianceDesk::ComplianceDesk(const MaintenanceYard& yard, NodeVersions& versions,
                               const std::optional<ComplianceScans>& scans)
    : yard_(yard), fleet_(yard.site.fleet), versions_(versions), scans_(scans) {
  if (scans && scans->fixes) {
    const auto awaits_fix = [this](NodeId node) {
      return std::ranges::any_of(drifts_on(node),
                                 [this](ImpairmentId id) { return findings_.at(id).awaits_fix; });
    };
    fixes_.emplace(yard, *scans->fixes,
                   MaintenanceWork{.purpose = "to fix drift",
                                   .takes = scans->fix_takes,
                                   .is_wanted = awaits_fix,
                                   .finish = [this](NodeId node, EventId cordon) { fix(node, cordon); }});
  }
  fleet_.timeline.added().subscribe([this](const Event& event) {
    if (event.kind == EventKind::Fault && event.what == "drift") {
      latest_description_ = event.detail;
    }
  });
  fleet_.state.began().subscribe([this](ImpairmentId id) { on_began(id); });
  fleet_.state.ended().subscribe([this](ImpairmentId id) {
    if (fleet_.state[id].effect == Effect::Crash) {
      scan_again(node_of(fleet_.topology, fleet_.state[id].part));
    }
  });
  yard.site.book.brought_back().subscribe([this](Part part) { scan_again(part.node()); });
  versions.installed().subscribe(
      [this](NodeId node, ProfileSetting setting, EventId /*update*/) { restore(node, setting, "updated"); });
}

ProfileSetting ComplianceDesk::setting_of(ImpairmentId drift) const {
  return static_cast<ProfileSetting>(fleet_.state[drift].which);
}

const ApprovedProfile* ComplianceDesk::profile_of(ImpairmentId drift) const {
  return versions_.profile_fixing(fleet_.state[drift].part.node(), setting_of(drift));
}

std::vector<ImpairmentId> ComplianceDesk::drifts_on(NodeId node) const {
  std::vector<ImpairmentId> drifts;
  std::ranges::copy_if(fleet_.state.active_on(Part(node)), std::back_inserter(drifts),
                       [this](ImpairmentId id) { return fleet_.state[id].effect == Effect::Drift; });
  return drifts;
}

void ComplianceDesk::on_began(ImpairmentId id) {
  if (fleet_.state[id].effect == Effect::Drift) {
    findings_[id].description = latest_description_;
    if (scans_ && profile_of(id) != nullptr) {
      await_scan(id);
    }
  }
}

/// Only the scan that will find it is an event.
void ComplianceDesk::await_scan(ImpairmentId drift) {
  const Impairment& fault = fleet_.state[drift];
  const double last_scan = std::floor(fleet_.clock.now_s() / scans_->every_s);
  const double scans = fault.stream.fork("scans")
                           .fork(name_of(fleet_.topology, fault.part))
                           .trials_to_success(std::bit_cast<std::uint64_t>(last_scan), scans_->coverage);
  fleet_.clock.at((last_scan + scans) * scans_->every_s, Rank::Poll, [this, drift] { scan(drift); });
}

void ComplianceDesk::scan(ImpairmentId drift) {
  const Impairment& fault = fleet_.state[drift];
  const NodeId node = fault.part.node();
  if (!fault.active()) {
    return;
  }
  if (yard_.site.book.is_out(fault.part) || yard_.is_dead(node)) {
    unreached_[node].push_back(drift);
    return;
  }
  const double now_s = fleet_.clock.now_s();
  const double review_s = profile_of(drift)->excused_until_s(node, setting_of(drift));
  Finding& finding = findings_.at(drift);
  finding.found_s = now_s;
  finding.signal = fleet_.timeline.add(
      {EventKind::Signal, "drift_found", fleet_.topology.name_of(node), fault.event,
       fmt::format("{}{}", setting_name(setting_of(drift)),
                   review_s > now_s ? ", excused until " + format_quantity(review_s, Dimension::Time) : "")});
  if (fixes_ && review_s > now_s) {
    fleet_.clock.at(review_s, Rank::Poll, [this, drift] { order_fix(drift); });
  } else if (fixes_) {
    order_fix(drift);
  }
}

void ComplianceDesk::scan_again(NodeId node) {
  if (const auto waiting = unreached_.extract(node)) {
    for (const ImpairmentId drift : waiting.mapped()) {
      await_scan(drift);
    }
  }
}

void ComplianceDesk::order_fix(ImpairmentId drift) {
  if (fleet_.state[drift].active()) {
    Finding& finding = findings_.at(drift);
    finding.awaits_fix = true;
    fixes_->add(fleet_.state[drift].part.node(), finding.signal);
  }
}

void ComplianceDesk::fix(NodeId node, EventId cordon) {
  for (const ImpairmentId drift : drifts_on(node)) {
    if (std::exchange(findings_.at(drift).awaits_fix, false) && fleet_.state[drift].active()) {
      yard_.site.log("fix_drift", Part(node), cordon, std::string(setting_name(setting_of(drift))));
      restore(node, setting_of(drift), "fixed");
    }
  }
}

/// Writing a setting ends all its drifts, found or not, but for those that have a `for`.
void ComplianceDesk::restore(NodeId node, ProfileSetting setting, std::string_view how) {
  for (const ImpairmentId drift : drifts_on(node)) {
    if (setting_of(drift) == setting && fleet_.state[drift].needs_repair()) {
      findings_.at(drift).ended_by = how;
      end_with_its_harm(yard_.site.state, drift);
    }
  }
}

std::string_view ComplianceDesk::outcome_of(ImpairmentId drift, const Finding& finding) const {
  const Impairment& fault = fleet_.state[drift];
  if (!finding.ended_by.empty()) {
    return finding.ended_by;
  }
  if (!fault.active()) {
    return fault.needs_repair() ? "node replaced" : "ended";
  }
  if (profile_of(drift) == nullptr) {
    return "not in the profile";
  }
  if (profile_of(drift)->excused_until_s(fault.part.node(), setting_of(drift)) > fleet_.duration_s) {
    return "excused";
  }
  return finding.found_s ? "open" : "not found";
}

void ComplianceDesk::write(MetricWriter& metrics, std::vector<std::string>& notes) const {
  double found = 0;
  double fixed = 0;
  double open = 0;
  double unfound_s = 0;
  double lasted_s = 0;
  std::size_t outside = 0;
  for (const auto& [drift, finding] : findings_) {
    const Impairment& fault = fleet_.state[drift];
    found += finding.found_s ? 1 : 0;
    fixed += finding.ended_by == "fixed" ? 1 : 0;
    open += fault.active() ? 1 : 0;
    unfound_s += finding.found_s.value_or(fault.start_s) - fault.start_s;
    lasted_s += std::min(fault.end_s, fleet_.duration_s) - fault.start_s;
    outside += profile_of(drift) == nullptr ? 1U : 0U;
  }
  const auto count = static_cast<double>(findings_.size());
  metrics.set("count", count);
  metrics.set("found", found);
  metrics.set("fixed", fixed);
  metrics.set("open", open);
  metrics.set("found_after_s", mean_of(unfound_s, found));
  metrics.set("lasted_s", mean_of(lasted_s, count));
  metrics.set("maintenance_gpu_hours", fixes_ ? fixes_->gpu_hours() : 0);
  if (outside > 0) {
    notes.push_back(
        fmt::format("{} of the {} drifts struck a setting that the cluster's approved profile leaves "
                    "open. They do their harm, but no scan finds them and compliance ignores them.",
                    outside, findings_.size()));
  }
}

ResultTable ComplianceDesk::table() const {
  ResultTable table{"drift_findings",
                    "Drift, that which is still there first",
                    {{"node", "node"},
                     {"drift", "drift"},
                     {"began_s", "began", MetricUnit::Seconds},
                     {"found_s", "found", MetricUnit::Seconds},
                     {"ended_s", "ended", MetricUnit::Seconds},
                     {"outcome", "outcome"}}};
  for (const bool active : {true, false}) {
    for (const auto& [drift, finding] : findings_) {
      const Impairment& fault = fleet_.state[drift];
      if (fault.active() == active && table.rows.size() < most_findings_listed) {
        table.rows.push_back({text_cell(name_of(fleet_.topology, fault.part)), text_cell(finding.description),
                              figure_cell(fault.start_s), figure_cell(finding.found_s),
                              figure_cell(fault.end_s), text_cell(outcome_of(drift, finding))});
      }
    }
  }
  if (findings_.size() > table.rows.size()) {
    table.title += fmt::format(" ({} of {})", table.rows.size(), findings_.size());
  }
  return table;
}

}  // namespace fleetdrill

#include "viz/study/study_charts.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

template <typename Names>
std::size_t position_in(const Names& names, std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

Rgba ledger_colour(const ChartTheme& theme, std::string_view entry) {
  // The entries that are usually largest get the plain hues.
  constexpr std::array<std::string_view, 13> entries = {
      "checkpoint", "slowed",  "recovering", "corrupt", "redone",     "stalled", "waiting",
      "restoring",  "starved", "checking",   "dropped", "unfinished", "dead"};
  // A batch workload's own entries take the colours of their like, which it lacks.
  constexpr std::array<std::array<std::string_view, 2>, 4> likes = {
      {{"blocked", "waiting"}, {"starting", "restoring"}, {"unused", "starved"}, {"out_of_service", "dead"}}};
  for (const auto& [own, like] : likes) {
    entry = entry == own ? like : entry;
  }
  if (entry == "idle") {
    return theme.idle;
  }
  return entry == "productive" ? theme.good : theme.category(position_in(entries, entry));
}

struct ChartedSubjects {
  /// In the record's order, so that a subject keeps its colour from chart to chart.
  std::vector<std::string> kept;
  std::size_t all = 0;
};

ChartedSubjects highest_subjects(const std::vector<const StudyPolicy*>& policies, std::string_view quantity,
                                 std::size_t most) {
  std::vector<std::string> subjects;
  std::map<std::string, double> highest;
  for (const StudyPolicy* policy : policies) {
    for (const Series& series : policy->first.series) {
      if (series.quantity != quantity) {
        continue;
      }
      const auto [entry, is_new] = highest.try_emplace(series.subject, -infinity);
      if (is_new) {
        subjects.push_back(series.subject);
      }
      for (const std::optional<double>& value : series.values) {
        entry->second = std::max(entry->second, value.value_or(-infinity));
      }
    }
  }
  std::vector<std::string> ranked = subjects;
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const std::string& subject) { return highest[subject]; });
  // Links inside a node are often the busiest, and seldom what a fault changes.
  std::ranges::stable_partition(ranked, [&](const std::string& subject) {
    return !quantity.starts_with("tier_") ||
           (subject != "nvlink" && subject != "pcie" && subject != "socket");
  });
  // A whole workload comes before its regions or tenants.
  std::ranges::stable_partition(ranked, [&](const std::string& subject) {
    return policies.front()->find_workload(subject) != nullptr;
  });
  const std::size_t all = subjects.size();
  ranked.resize(std::min(all, most));
  std::erase_if(subjects,
                [&](const std::string& subject) { return position_in(ranked, subject) == ranked.size(); });
  return {std::move(subjects), all};
}

/// By event: the worst that a fault did to any part, and when the last of that ended.
std::map<std::size_t, AilmentSpan> worst_of_faults(const StudyRun& run) {
  std::map<std::size_t, AilmentSpan> worst;
  for (const AilmentSpan& span : run.past.ailments()) {
    AilmentSpan& kept = worst.try_emplace(span.event.index(), span).first->second;
    kept.condition = std::max(kept.condition, span.condition);
    kept.end_s = std::max(kept.end_s, span.end_s);
  }
  return worst;
}

void add_job_lanes(const StudyPolicy& policy, const ChartTheme& theme, std::vector<ChartLane>& lanes) {
  for (std::size_t workload = 0; workload < policy.workloads.size(); ++workload) {
    ChartLane lane{policy.workloads[workload].name};
    for (const JobPhaseSpan& span : policy.first.chains.phases[workload]) {
      lane.marks.push_back(
          {span.start_s, span.end_s, phase_colour(theme, span.phase), span.event,
           span.phase == JobPhase::Running ? 0 : span.end_s - span.start_s,
           span.phase == JobPhase::Running ? "" : job_phase_names.at(static_cast<std::size_t>(span.phase))});
    }
    if (!lane.marks.empty()) {
      lanes.push_back(std::move(lane));
    }
  }
}

}  // namespace

std::vector<LegendEntry> phase_legend(const ChartTheme& theme) {
  std::vector<LegendEntry> entries(job_phase_names.size());
  for (std::size_t phase = 0; phase < entries.size(); ++phase) {
    entries[phase] = {std::string(job_phase_names.at(phase)),
                      phase_colour(theme, static_cast<JobPhase>(phase))};
  }
  return entries;
}

Rgba condition_colour(const ChartTheme& theme, PartCondition condition) {
  const std::array colours = {theme.good, theme.warning, theme.degraded, theme.corrupt, theme.bad};
  return colours.at(static_cast<std::size_t>(condition));
}

Rgba phase_colour(const ChartTheme& theme, JobPhase phase) {
  const std::array colours = {theme.good, theme.corrupt, theme.degraded, theme.bad, theme.warning};
  return colours.at(static_cast<std::size_t>(phase));
}

std::vector<std::string> series_quantities(const StudyRun& run) {
  std::vector<std::string> quantities;
  for (const Series& series : run.series) {
    if (position_in(quantities, series.quantity) == quantities.size() &&
        std::ranges::any_of(series.values, &std::optional<double>::has_value)) {
      quantities.push_back(series.quantity);
    }
  }
  constexpr std::array<std::string_view, 7> order = {
      "throughput",      "step_time", "latency_p99", "tier_utilisation_peak", "", "tier_utilisation_mean",
      "link_utilisation"};
  std::ranges::stable_sort(quantities, {}, [&](const std::string& quantity) {
    const std::size_t position = position_in(order, quantity);
    return position < order.size() ? position : position_in(order, "");
  });
  return quantities;
}

ChartLine series_line(const Series& series, double bin_s, std::string label, Rgba colour) {
  ChartLine line{.label = std::move(label), .colour = colour, .stepped = true};
  line.points.reserve(series.values.size() + 1);
  for (const std::optional<double>& value : series.values) {
    line.points.push_back({static_cast<double>(line.points.size()) * bin_s, value});
  }
  line.points.push_back({static_cast<double>(line.points.size()) * bin_s});
  return line;
}

LineChart series_chart(const std::vector<const StudyPolicy*>& policies, std::string_view quantity,
                       const ChartTheme& theme, std::size_t most_subjects) {
  LineChart chart{
      .title = quantity_title(quantity), .x = {.unit = std::string(moment_unit)}, .y = {.from_zero = true}};
  const auto [subjects, all_subjects] = highest_subjects(policies, quantity, most_subjects);
  if (subjects.size() < all_subjects) {
    chart.y.label = fmt::format("{} of {}", subjects.size(), all_subjects);
  }
  for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
    for (std::size_t position = 0; position < policies.size(); ++position) {
      const StudyPolicy& policy = *policies[position];
      const Series* series = policy.first.find_series(quantity, subjects[subject]);
      if (series == nullptr) {
        continue;
      }
      const bool compares = policies.size() > 1;
      const std::string both = subjects.size() > 1 ? policy.name + ", " + series->subject : policy.name;
      chart.lines.push_back(
          series_line(*series, policy.first.bin_s, compares ? both : series->subject,
                      theme.category(compares ? position + subject / 2 * policies.size() : subject)));
      chart.lines.back().dashed = compares && subject % 2 == 1;
      chart.y.unit = series->unit;
      chart.x.fixed.include(0);
      chart.x.fixed.include(policy.duration_s);
    }
  }
  if (policies.size() > 1 && subjects.size() == 1) {
    chart.title += ": " + subjects.front();
  }
  return chart;
}

std::vector<ChartMarker> chain_markers(const StudyPolicy& policy, const ChartTheme& theme, std::size_t most) {
  const RunChains& traced = policy.first.chains;
  std::vector<ChartMarker> markers;
  for (const std::uint32_t position : traced.by_cost) {
    const FaultChain& chain = traced.chains[position];
    if (markers.size() == most || !chain.did_harm()) {
      break;
    }
    markers.push_back({chain.start_s, std::nullopt, theme.bad,
                       displayable(fmt::format("{}: {}; {}", format_reading(chain.start_s, moment_unit),
                                               event_headline(policy.first.events[chain.events.front()]),
                                               chain_cost_text(chain)))});
  }
  std::ranges::stable_sort(markers, {}, &ChartMarker::x);
  return markers;
}

StackedBarChart ledger_chart(const std::vector<const StudyPolicy*>& policies, std::string_view workload,
                             const ChartTheme& theme, bool with_productive) {
  StackedBarChart chart{
      .title =
          fmt::format(fmt::runtime(with_productive ? "Where the time of {} went" : "What {} lost"), workload),
      .axis = {.unit = "GPU-h", .from_zero = true}};
  for (const StudyPolicy* policy : policies) {
    const StudyWorkload* job = policy->find_workload(workload);
    if (job == nullptr || job->ledger.empty()) {
      continue;
    }
    StackedBar bar{policy->name};
    double total = 0;
    for (const StudyLedgerEntry& entry : job->ledger) {
      if (entry.mean_s <= 0 || (!with_productive && !is_lost_time(entry.name))) {
        continue;
      }
      const auto part = static_cast<std::size_t>(
          std::ranges::find(chart.parts, entry.name, &LegendEntry::label) - chart.parts.begin());
      if (part == chart.parts.size()) {
        chart.parts.push_back({entry.name, ledger_colour(theme, entry.name)});
      }
      bar.amounts.resize(chart.parts.size());
      bar.amounts[part] = entry.mean_s * job->gpus / hour_s;
      total += bar.amounts[part];
    }
    bar.note = format_metric(total, MetricUnit::GpuHours);
    chart.bars.push_back(std::move(bar));
  }
  return chart;
}

std::vector<ChartLane> timeline_lanes(const StudyPolicy& policy, const ChartTheme& theme) {
  const StudyRun& run = policy.first;
  // In the order of EventKind. Job states that are no phase, such as a lost checkpoint, have a lane too.
  std::vector<ChartLane> lanes = {
      {"Faults", Glyph::TriangleDown}, {"Detections", Glyph::Diamond},    {"Decisions", Glyph::Disc},
      {"Actions", Glyph::Square},      {"Job events", Glyph::TriangleUp}, {"Incidents", Glyph::Diamond},
      {"Drills", Glyph::Disc}};
  const std::array colours = {theme.bad,         theme.category(0), theme.category(2), theme.category(6),
                              theme.category(3), theme.category(1), theme.category(4)};
  const std::map<std::size_t, AilmentSpan> worst = worst_of_faults(run);
  std::vector<bool> begins_phase(run.events.size());
  for (const std::vector<JobPhaseSpan>& spans : run.chains.phases) {
    std::ranges::for_each(spans, [&](const JobPhaseSpan& span) { begins_phase[span.event] = true; });
  }
  for (std::uint32_t index = 0; index < run.events.size(); ++index) {
    const Event& event = run.events[index];
    if (begins_phase[index] || (event.kind == EventKind::Fault && event.what == "cleared")) {
      continue;
    }
    const auto kind = static_cast<std::size_t>(event.kind);
    const std::optional<std::uint32_t> chain = run.chains.chain_of[index];
    LaneMark mark{event.time_s, event.time_s, colours.at(kind), index,
                  chain ? run.chains.chains[*chain].gpu_hours : 0};
    if (const auto fault = worst.find(index); fault != worst.end()) {
      mark.colour = condition_colour(theme, fault->second.condition);
      mark.end_s = std::min(fault->second.end_s, policy.duration_s);
    }
    lanes.at(kind).marks.push_back(mark);
  }
  // An empty lane among the first four says something. The others come last, so that two runs' lanes line up.
  constexpr std::ptrdiff_t always_shown = 4;
  std::vector<ChartLane> shown(std::make_move_iterator(lanes.begin()),
                               std::make_move_iterator(lanes.begin() + always_shown));
  add_job_lanes(policy, theme, shown);
  std::copy_if(lanes.begin() + always_shown, lanes.end(), std::back_inserter(shown),
               [](const ChartLane& lane) { return !lane.marks.empty(); });
  return shown;
}

}  // namespace fleetdrill

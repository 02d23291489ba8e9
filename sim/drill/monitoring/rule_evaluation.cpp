#include "sim/drill/monitoring/rule_evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/drill/monitoring/alert_timers.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

/// Prometheus refuses a query of more than 11,000 times.
constexpr std::size_t most_times_in_query = 10'000;
constexpr std::size_t most_points_in_answer = 200'000;
constexpr std::size_t most_evaluations = 2'000'000;
constexpr std::size_t most_single_evaluations = 100'000;
constexpr std::size_t most_alerts = 500'000;

/// Takes one rule through time, and stores its results for the rules that read them.
class RuleClock {
 public:
  /// Each rule is evaluated a millisecond after the one before it. So it sees the present results of earlier
  /// rules and the previous results of later ones, and never a scrape at the very edge of a range.
  RuleClock(const std::vector<PromRule>& rules, std::size_t position, const TelemetryArchive& archive,
            double duration_s, const RuleManager& manager)
      : rule_(rules[position]),
        position_(position),
        first_ms_(archive.time_ms(0) + static_cast<std::int64_t>(position) + 1),
        count_(static_cast<std::size_t>(std::llround(duration_s * 1000) / rule_.every_ms) + 1),
        is_read_(std::ranges::any_of(
            rules,
            [&](const PromRule& other) { return other.is_needed && other.inputs.contains(position); })),
        labels_(rule_, manager),
        timers_(rule_, count_, manager) {
    // In a rule these are the time of its evaluation, but in a query of several times the first and the last.
    const bool goes_singly = rule_.expression.find("@ start()") != std::string::npos ||
                             rule_.expression.find("@ end()") != std::string::npos;
    if (const std::size_t most = goes_singly ? most_single_evaluations : most_evaluations; count_ > most) {
      throw InputError(
          fmt::format("{} would be evaluated {} times; the limit is {}", rule_.title(), count_, most));
    }
    std::size_t series = 1;
    for (std::size_t index = 0; index < exported_count; ++index) {
      series = std::max(series, rule_.reads[index] ? archive.tracks(static_cast<Exported>(index)).size() : 0);
    }
    stride_ =
        std::clamp<std::size_t>(most_points_in_answer / series, 1, goes_singly ? 1 : most_times_in_query);
  }

  [[nodiscard]] const PromRule& rule() const { return rule_; }
  [[nodiscard]] std::size_t left() const { return count_ - next_; }
  [[nodiscard]] std::int64_t next_ms() const { return time_ms(next_); }

  void advance(std::size_t times, PrometheusClient& prometheus) {
    const std::size_t first = next_;
    while (next_ < first + times) {
      evaluate(std::min(first + times - next_, stride_), prometheus);
      store(prometheus);
    }
    if (rule_.is_alert) {
      follow_alerts(first, prometheus);
    }
  }

  void report(RuleResults& results) {
    std::ranges::move(fired_, std::back_inserter(results.alerts));
    if (!failures_.empty()) {
      results.warnings.push_back(fmt::format("{} failed in {} of its {} evaluations: {}", rule_.title(),
                                             failures_.size(), count_, first_failure_));
    }
  }

 private:
  struct ActiveAlert {
    std::size_t since = 0;
    /// Its position in `fired_`.
    std::optional<std::size_t> firing;
  };

  [[nodiscard]] std::int64_t span_ms(std::size_t times) const {
    return static_cast<std::int64_t>(times) * rule_.every_ms;
  }
  [[nodiscard]] std::int64_t time_ms(std::size_t time) const { return first_ms_ + span_ms(time); }
  [[nodiscard]] double time_s(std::size_t time) const { return static_cast<double>(span_ms(time)) / 1000; }

  void evaluate(std::size_t times, PrometheusClient& prometheus) {
    const RangeAnswer answer = prometheus.query_range(rule_.expression, {next_ms(), rule_.every_ms, times});
    // One bad moment fails a whole range, but in production only its own evaluation.
    if (!answer.failure.empty() && times > 1 && failures_.size() < most_single_evaluations) {
      evaluate(times / 2, prometheus);
      evaluate(times - times / 2, prometheus);
      return;
    }
    for (const RuleInstant& instant : labels_.instants_in(answer, times)) {
      const std::string failure = answer.failure.empty() ? flaw_in(instant) : answer.failure;
      const auto results = std::views::keys(instant);
      if (!failure.empty()) {
        note_failure(failure);
        timers_.add_failed_evaluation();
      } else if (!rule_.is_alert) {
        record(instant, next_);
      } else if (!timers_.add_evaluation({results.begin(), results.end()})) {
        note_failure(fmt::format(
            "more of its alerts are active than its group's limit of {}, which ends them all", rule_.limit));
      }
      ++next_;
    }
  }

  void note_failure(const std::string& why) {
    first_failure_ = failures_.empty() ? why : first_failure_;
    failures_.push_back(next_);
  }

  [[nodiscard]] std::string flaw_in(const RuleInstant& instant) const {
    if (std::ranges::adjacent_find(instant, {}, &RuleInstant::value_type::first) != instant.end()) {
      return "two of its results have the same labels";
    }
    if (!rule_.is_alert && rule_.limit > 0 && instant.size() > rule_.limit) {
      return fmt::format("it has {} results, and its group's limit is {}", instant.size(), rule_.limit);
    }
    return "";
  }

  /// Through the evaluations from `first` on. One that failed leaves ALERTS as it is.
  void follow_alerts(std::size_t first, PrometheusClient& prometheus) {
    const std::vector<AlertChange> changes = timers_.take_changes();
    auto change = changes.begin();
    for (std::size_t time = first; time < next_; ++time) {
      for (; change != changes.end() && change->time == time; ++change) {
        enter(change->alert, change->state, time);
      }
      if (!std::ranges::binary_search(failures_, time)) {
        record(is_read_ ? series_of_alerts() : RuleInstant(), time);
      }
      if ((time + 1) % stride_ == 0 || time + 1 == next_) {
        store(prometheus);
      }
    }
  }

  void enter(ResultId id, AlertState state, std::size_t time) {
    ActiveAlert& alert = active_.try_emplace(id, ActiveAlert{time}).first->second;
    if (state == AlertState::Firing) {
      if (fired_.size() == most_alerts) {
        throw InputError(fmt::format("{} fires more than {} times", rule_.title(), most_alerts));
      }
      alert.firing = fired_.size();
      fired_.push_back({position_, labels_[id], time_s(alert.since), time_s(time)});
    } else if (state == AlertState::Inactive) {
      if (alert.firing) {
        fired_[*alert.firing].resolved_s = time_s(time);
      }
      active_.erase(id);
    }
  }

  RuleInstant series_of_alerts() {
    RuleInstant series;
    for (const auto& [id, alert] : active_) {
      PromLabels labels = labels_[id];
      labels["__name__"] = "ALERTS";
      labels["alertstate"] = alert.firing ? "firing" : "pending";
      series.emplace_back(labels_.id_of(std::move(labels)), 1);
    }
    return series;
  }

  void record(const RuleInstant& instant, std::size_t time) {
    if (!is_read_) {
      return;
    }
    std::set<ResultId> present;
    for (const auto& [id, value] : instant) {
      present.insert(id);
      unsent_[id].emplace_back(time_ms(time), value);
    }
    for (const ResultId id : std::exchange(recorded_, present)) {
      if (!present.contains(id)) {
        unsent_[id].emplace_back(time_ms(time), stale_marker());
      }
    }
  }

  void store(PrometheusClient& prometheus) {
    for (const auto& [id, samples] : std::exchange(unsent_, {})) {
      prometheus.begin_series(labels_[id]);
      for (const auto& [at_ms, value] : samples) {
        prometheus.add_sample(at_ms, value);
      }
    }
    if (const std::string refusal = prometheus.flush(); !refusal.empty()) {
      throw InputError(fmt::format("{} gives a series that another rule or an exporter gives too ({})",
                                   rule_.title(), refusal));
    }
  }

  const PromRule& rule_;
  std::size_t position_;
  std::int64_t first_ms_;
  std::size_t count_;
  bool is_read_;
  /// The most times to ask for at once.
  std::size_t stride_ = 1;
  std::size_t next_ = 0;

  ResultLabels labels_;
  AlertTimers timers_;
  std::map<ResultId, ActiveAlert> active_;
  std::vector<FiredAlert> fired_;
  std::set<ResultId> recorded_;
  std::map<ResultId, std::vector<std::pair<std::int64_t, double>>> unsent_;
  /// The numbers of the evaluations that failed.
  std::vector<std::size_t> failures_;
  std::string first_failure_;
};

using RuleClocks = std::map<std::size_t, RuleClock>;

/// A rule whose inputs are complete can go through the whole run at once.
void finish_independent(RuleClocks& clocks, PrometheusClient& prometheus) {
  const auto is_complete = [&](std::size_t input) { return clocks.at(input).left() == 0; };
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (auto& [position, clock] : clocks) {
      if (clock.left() > 0 && std::ranges::all_of(clock.rule().inputs, is_complete)) {
        clock.advance(clock.left(), prometheus);
        has_moved = true;
      }
    }
  }
}

/// The others read their own results, or follow such a rule, and take turns.
void finish_circular(RuleClocks& clocks, PrometheusClient& prometheus) {
  std::set<std::pair<std::int64_t, std::size_t>> due;
  std::size_t evaluations = 0;
  for (const auto& [position, clock] : clocks) {
    evaluations += clock.left();
    if (evaluations > most_single_evaluations) {
      throw InputError(fmt::format(
          "{} depends on a rule that reads its own results. Such rules are evaluated one time after the "
          "other, and {} times at most",
          clock.rule().title(), format_amount(most_single_evaluations)));
    }
    if (clock.left() > 0) {
      due.emplace(clock.next_ms(), position);
    }
  }
  while (!due.empty()) {
    const std::size_t position = due.extract(due.begin()).value().second;
    RuleClock& clock = clocks.at(position);
    clock.advance(1, prometheus);
    if (clock.left() > 0) {
      due.emplace(clock.next_ms(), position);
    }
  }
}

void warn_of_empty_selectors(const PromRule& rule, const TelemetryArchive& archive,
                             PrometheusClient& prometheus, std::vector<std::string>& warnings) {
  std::set<std::string> told;
  for (const SeriesSelector& selector : rule.selectors) {
    const std::optional<Exported> metric = exported_named(selector.name);
    // These labels come only with the Xid.
    const bool awaits_code =
        metric && spec_of(*metric).signal == Signal::Xid &&
        (metric == Exported::XidCount || std::ranges::any_of(archive.tracks(*metric), [&](const auto& track) {
           return archive[track.labels].contains("err_code");
         }));
    if (!metric || !archive.wants(*metric) || awaits_code || !told.insert(selector.text).second ||
        prometheus.has_series(selector.text)) {
      continue;
    }
    const std::vector<TelemetryArchive::Track>& tracks = archive.tracks(*metric);
    warnings.push_back(fmt::format(
        "{} reads {}, which matches no series. {}", rule.title(), selector.text,
        tracks.empty()
            ? "No part that is exported has that metric"
            : fmt::format("They have labels such as {}", labels_text(archive[tracks.front().labels]))));
  }
}

}  // namespace

RuleResults evaluate_rules(const std::vector<PromRule>& rules, const TelemetryArchive& archive,
                           double duration_s, PrometheusClient& prometheus, const RuleManager& manager) {
  RuleResults results;
  prometheus.load(archive);
  RuleClocks clocks;
  for (std::size_t position = 0; position < rules.size(); ++position) {
    if (rules[position].is_needed) {
      clocks.try_emplace(position, rules, position, archive, duration_s, manager);
      warn_of_empty_selectors(rules[position], archive, prometheus, results.warnings);
    }
  }
  finish_independent(clocks, prometheus);
  finish_circular(clocks, prometheus);
  for (auto& [position, clock] : clocks) {
    clock.report(results);
  }
  std::ranges::sort(results.alerts, {}, [](const FiredAlert& alert) {
    return std::tie(alert.fired_s, alert.rule, alert.labels);
  });
  return results;
}

}  // namespace fleetdrill

#include "sim/drill/monitoring/alert_timers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/files/to_value.hpp"

namespace fleetdrill {
namespace {

/// Effort is counted in evaluations of one alert. The limit is a few minutes of promtool's time.
constexpr std::size_t most_effort = 10'000'000;
constexpr std::size_t effort_of_start = 2000;
constexpr std::size_t effort_of_query = 20;
constexpr std::size_t shortest_guess = 32;

/// "1110" is "1+0x2 0+0x0 stale".
std::string values_of(std::string_view presence) {
  std::string values;
  while (!presence.empty()) {
    const std::size_t run = std::min(presence.find_first_not_of(presence.front()), presence.size());
    values += fmt::format("{}+0x{} ", presence.front(), run - 1);
    presence.remove_prefix(run);
  }
  return values + "stale";
}

/// Gives each alert whose state is new, with the time as its value.
std::string changes_query(std::int64_t every_ms) {
  return fmt::format(
      "time() * ((ALERTS unless {0}) or "
      R"(label_replace({0} unless ignoring (alertstate) ALERTS, "alertstate", "inactive", "", "")))",
      "ALERTS offset " + prom_duration(every_ms));
}

Value timed_rule(const PromRule& rule) {
  MapBuilder entry;
  entry.add("alert", "Timed").add("expr", "presence == 1").add("for", prom_duration(rule.for_ms));
  if (rule.keep_firing_ms > 0) {
    entry.add("keep_firing_for", prom_duration(rule.keep_firing_ms));
  }
  return entry.take();
}

AlertState state_in(const PromSample& sample) {
  constexpr std::array<std::string_view, 3> names = {"inactive", "pending", "firing"};
  const auto state = sample.labels.find("alertstate");
  const auto* const name =
      state != sample.labels.end() ? std::ranges::find(names, state->second) : names.end();
  if (name == names.end()) {
    refuse_promtool_answer(labels_text(sample.labels));
  }
  return static_cast<AlertState>(name - names.begin());
}

std::size_t episode_in(const PromSample& sample, std::size_t episodes) {
  const auto label = sample.labels.find("episode");
  const std::size_t episode =
      label != sample.labels.end() ? parse_number<std::size_t>(label->second).value_or(episodes) : episodes;
  if (episode >= episodes || !std::isfinite(sample.value) || sample.value < 0) {
    refuse_promtool_answer(labels_text(sample.labels));
  }
  return episode;
}

}  // namespace

void AlertTimers::extend_episodes(const std::vector<ResultId>& results, std::size_t told_at) {
  for (const ResultId result : results) {
    open_.try_emplace(result, Episode{result, told_at_.size()});
  }
  for (auto entry = open_.begin(); entry != open_.end();) {
    Episode& episode = entry->second;
    const bool is_present = std::ranges::binary_search(results, episode.alert);
    episode.presence += is_present ? '1' : '0';
    episode.absences = is_present ? 0 : episode.absences + 1;
    if ((static_cast<std::int64_t>(episode.absences) - 1) * rule_.every_ms > rule_.keep_firing_ms) {
      ended_.push_back(std::move(open_.extract(entry++).mapped()));
    } else {
      ++entry;
    }
  }
  told_at_.push_back(told_at);
}

/// The rule manager cannot play on after a failure. In place of those evaluations it gets results that leave
/// each timer as it would be: an alert that is new, or newly without a result, is so only after them.
void AlertTimers::bridge_failures(const std::vector<ResultId>& next_results) {
  const bool keeps_firing = rule_.keep_firing_ms > 0;
  if (keeps_firing) {
    play_unknown();
  }
  std::vector<ResultId> bridged;
  for (const auto& [alert, episode] : open_) {
    const bool before = episode.presence.back() == '1';
    const bool after = std::ranges::binary_search(next_results, alert);
    if (keeps_firing && state_of(episode) == AlertState::Firing ? before || after : before && after) {
      bridged.push_back(alert);
    }
  }
  for (const std::size_t success = told_at_.size() + failures_; failures_ > 0; --failures_) {
    extend_episodes(bridged, success);
  }
}

/// Alerts that are kept firing count too.
bool AlertTimers::is_over_limit(std::size_t results) {
  if (rule_.limit == 0 || open_.size() <= rule_.limit || results > rule_.limit || rule_.keep_firing_ms == 0) {
    return rule_.limit > 0 && results > rule_.limit;
  }
  play_unknown();
  const auto is_active = [this](const auto& entry) { return state_of(entry.second) != AlertState::Inactive; };
  return std::cmp_greater(std::ranges::count_if(open_, is_active), rule_.limit);
}

bool AlertTimers::add_evaluation(const std::vector<ResultId>& results) {
  if (failures_ > 0) {
    bridge_failures(results);
  }
  extend_episodes(results, told_at_.size());
  if (!is_over_limit(results.size())) {
    return true;
  }
  for (auto& [alert, episode] : std::exchange(open_, {})) {
    episode.presence.pop_back();
    episode.is_cut_short = true;
    if (!episode.presence.empty()) {
      ended_.push_back(std::move(episode));
    }
  }
  return false;
}

const AlertTimers::Course* AlertTimers::course_of(const Presence& presence) const {
  const auto found = courses_.lower_bound(presence);
  return found != courses_.end() && found->first.starts_with(presence) ? &found->second : nullptr;
}

void AlertTimers::play_unknown() {
  std::set<Presence> unknown;
  for (const Episode& episode : ended_) {
    if (course_of(episode.presence) == nullptr) {
      unknown.insert(episode.presence);
    }
  }
  // A rule that reads its own alerts is asked after each evaluation. The guess that nothing changes usually
  // spares the next starts of promtool, and cannot touch what comes before it.
  for (const auto& [alert, episode] : open_) {
    if (course_of(episode.presence) == nullptr) {
      const std::size_t guess =
          std::min(std::max(shortest_guess, episode.presence.size()), evaluations_ - told_at_.size());
      unknown.insert(episode.presence + Presence(guess, episode.presence.back()));
    }
  }
  if (!unknown.empty()) {
    play({unknown.begin(), unknown.end()});
  }
}

void AlertTimers::play(std::vector<Presence> presences) {
  // A trial lasts as long as its first.
  std::ranges::stable_sort(presences, std::greater(), &Presence::size);
  const std::string query = changes_query(rule_.every_ms);
  std::vector<RuleTrial> trials;
  for (std::size_t index = 0; index < presences.size(); ++index) {
    const Presence& presence = presences[index];
    const bool begins_trial = index % RuleTrial::most_series == 0;
    effort_ += presence.size() + (begins_trial ? effort_of_start + effort_of_query * presence.size() : 0);
    if (effort_ > most_effort) {
      throw InputError(fmt::format(
          "{} is active too long or too often to be timed. Shorten the run, narrow drill.export.only, or "
          "evaluate it less often",
          rule_.title()));
    }
    if (begins_trial) {
      std::vector<RuleTrial::Query>& queries = trials.emplace_back().queries;
      for (std::int64_t time = 0; time < std::ssize(presence); ++time) {
        queries.push_back({query, time * rule_.every_ms});
      }
    }
    trials.back().series.push_back(
        {{{"__name__", "presence"}, {"episode", std::to_string(index)}}, values_of(presence)});
  }
  for (const PromSample& sample : manager_.play(timed_rule(rule_), rule_.every_ms, trials)) {
    Course& course = courses_[presences[episode_in(sample, presences.size())]];
    course.emplace_back(std::llround(sample.value * 1000) / rule_.every_ms, state_in(sample));
  }
}

AlertState AlertTimers::state_of(const Episode& episode) const {
  const Course* course = course_of(episode.presence);
  if (course == nullptr || course->front().first > 0) {
    refuse_promtool_answer("a result made no alert");
  }
  return std::prev(std::ranges::lower_bound(*course, episode.presence.size(), {}, &Course::value_type::first))
      ->second;
}

std::vector<AlertChange> AlertTimers::take_changes() {
  play_unknown();
  std::vector<AlertChange> changes;
  const auto tell = [&](const Episode& episode) {
    const AlertState last = state_of(episode);
    for (const auto& [time, state] : *course_of(episode.presence)) {
      if (time < episode.presence.size() && episode.start + time >= told_) {
        changes.push_back({told_at_[episode.start + time], episode.alert, state});
      }
    }
    return last;
  };
  for (const Episode& episode : std::exchange(ended_, {})) {
    if (tell(episode) == AlertState::Inactive) {
      continue;
    }
    if (!episode.is_cut_short) {
      refuse_promtool_answer("an alert outlasted its timers");
    }
    changes.push_back({episode.start + episode.presence.size(), episode.alert, AlertState::Inactive});
  }
  for (const auto& [alert, episode] : open_) {
    tell(episode);
  }
  told_ = told_at_.size();
  std::ranges::stable_sort(changes, {}, &AlertChange::time);
  return changes;
}

}  // namespace fleetdrill

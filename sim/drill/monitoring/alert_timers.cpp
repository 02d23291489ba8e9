#include "sim/drill/monitoring/alert_timers.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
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
  const std::string& state = sample.labels.at("alertstate");
  if (state == "inactive") {
    return AlertState::Inactive;
  }
  return state == "firing" ? AlertState::Firing : AlertState::Pending;
}

}  // namespace

void AlertTimers::add_evaluation(std::vector<ResultId> results) {
  for (const ResultId result : results) {
    open_.try_emplace(result, Episode{result, added_});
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
  latest_results_ = std::move(results);
  ++added_;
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
          std::min(std::max(shortest_guess, episode.presence.size()), evaluations_ - added_);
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
    const auto time = static_cast<std::size_t>(std::llround(sample.value * 1000) / rule_.every_ms);
    courses_[presences.at(std::stoul(sample.labels.at("episode")))].emplace_back(time, state_in(sample));
  }
}

std::vector<AlertChange> AlertTimers::take_changes() {
  play_unknown();
  std::vector<AlertChange> changes;
  const auto tell = [&](const Episode& episode) {
    const Course* course = course_of(episode.presence);
    ensure(course != nullptr, "the rule manager makes an alert of each result");
    AlertState last = AlertState::Inactive;
    for (const auto& [time, state] : *course) {
      if (time < episode.presence.size()) {
        last = state;
        if (episode.start + time >= told_) {
          changes.push_back({episode.start + time, episode.alert, state});
        }
      }
    }
    return last;
  };
  for (const Episode& episode : std::exchange(ended_, {})) {
    ensure(tell(episode) == AlertState::Inactive, "an alert is over when its episode ends");
  }
  for (const auto& [alert, episode] : open_) {
    tell(episode);
  }
  told_ = added_;
  std::ranges::stable_sort(changes, {}, &AlertChange::time);
  return changes;
}

}  // namespace fleetdrill

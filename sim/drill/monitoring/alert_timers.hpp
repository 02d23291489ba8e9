#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/drill/monitoring/result_labels.hpp"

namespace fleetdrill {

enum class AlertState : std::uint8_t { Inactive, Pending, Firing };

struct AlertChange {
  /// The number of the evaluation.
  std::size_t time = 0;
  ResultId alert;
  AlertState state = AlertState::Inactive;
};

/// Tells Prometheus's rule manager when an alerting rule's expression had which results, and learns from it
/// what `for` and `keep_firing_for` make of them.
class AlertTimers {
 public:
  /// The rule is evaluated `evaluations` times in all.
  AlertTimers(const PromRule& rule, std::size_t evaluations, const RuleManager& manager)
      : rule_(rule), evaluations_(evaluations), manager_(manager) {}

  /// `results` are sorted. False if more alerts are active than the group's limit, which ends them all.
  [[nodiscard]] bool add_evaluation(const std::vector<ResultId>& results);
  /// It changes no alert, but its time passes for their timers.
  void add_failed_evaluation() { ++failures_; }

  /// Those of the evaluations added since the last call, in the order of time.
  std::vector<AlertChange> take_changes();

 private:
  /// For each of some evaluations, '1' if the expression had the result and '0' if not.
  using Presence = std::string;
  /// With times from the start of a presence.
  using Course = std::vector<std::pair<std::size_t, AlertState>>;

  /// From a result's appearance until it has been gone for longer than any timer runs. Nothing before or
  /// after can matter to it, so the quiet times need no playing, and equal episodes are played once.
  struct Episode {
    ResultId alert;
    std::size_t start = 0;
    Presence presence;
    std::size_t absences = 0;
    /// The group's limit ended it in the evaluation after its last.
    bool is_cut_short = false;
  };

  void extend_episodes(const std::vector<ResultId>& results, std::size_t told_at);
  void bridge_failures(const std::vector<ResultId>& next_results);
  bool is_over_limit(std::size_t results);
  /// After its last evaluation. It must have been played.
  [[nodiscard]] AlertState state_of(const Episode& episode) const;
  /// Null unless this, or one that begins with it, has been played.
  [[nodiscard]] const Course* course_of(const Presence& presence) const;
  void play_unknown();
  void play(std::vector<Presence> presences);

  const PromRule& rule_;
  std::size_t evaluations_;
  const RuleManager& manager_;
  /// By evaluation: itself, or for one that failed the next that did not.
  std::vector<std::size_t> told_at_;
  /// How many evaluations `take_changes` has covered.
  std::size_t told_ = 0;
  /// Since the last evaluation that succeeded.
  std::size_t failures_ = 0;
  std::map<ResultId, Episode> open_;
  std::vector<Episode> ended_;
  std::map<Presence, Course> courses_;
  std::size_t effort_ = 0;
};

}  // namespace fleetdrill

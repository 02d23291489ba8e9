#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/core/metrics.hpp"
#include "models/state/impairment.hpp"
#include "models/steps/stepper.hpp"

namespace fleetdrill {

/// In the order of `ledger_metrics`.
enum class LedgerEntry : std::uint8_t {
  Productive,
  Slowed,
  Checkpoint,
  Checking,
  Stalled,
  Recovering,
  Waiting,
  Dead,
  Redone,
  Corrupt,
  Unfinished
};
constexpr std::size_t ledger_entry_count = 11;

const MetricSpecs& ledger_metrics();

/// Wrong numbers that have got into a job's weights.
struct Corruption {
  ImpairmentId source;
  double began_s = 0;
  EventId event;
};

/// Where each second of a job went, and what its checkpoints hold. A step counts as productive only for as
/// long as it stands: a rollback moves its time to `Redone`.
class JobLedger {
 public:
  explicit JobLedger(double ideal_step_s) : ideal_step_s_(ideal_step_s) {}

  void spend(LedgerEntry entry, double time_s) { spent_s_.at(static_cast<std::size_t>(entry)) += time_s; }
  void add_steps(const FinishedSteps& steps);
  /// It is `Unfinished` until a rollback shows it to be lost.
  void add_partial_step(const PartialStep& step);

  /// Gradients are averaged over all ranks, so from here on every step and every checkpoint is corrupt.
  void corrupt(const Corruption& corruption) { present_.corruption = corruption; }
  void save_checkpoint();
  /// To the last checkpoint, clean or not.
  void roll_back();
  /// To the last checkpoint from before any corruption.
  void roll_back_to_clean();

  [[nodiscard]] const std::optional<Corruption>& corruption() const { return present_.corruption; }
  [[nodiscard]] std::uint64_t standing_steps() const { return present_.steps; }
  [[nodiscard]] std::uint64_t unsaved_steps() const { return present_.steps - saved_.steps; }

  /// Checks that the entries sum to `total_s`.
  void report(MetricWriter& metrics, double total_s) const;

 private:
  /// The state of the weights: the clean steps in them, and the time those took.
  struct Progress {
    std::uint64_t steps = 0;
    double productive_s = 0;
    double slowed_s = 0;
    std::optional<Corruption> corruption;
  };

  double ideal_step_s_;
  std::array<double, ledger_entry_count> spent_s_{};
  double partial_step_s_ = 0;
  Progress present_;
  Progress saved_;
  Progress saved_clean_;
};

}  // namespace fleetdrill

#pragma once

#include <vector>

#include "models/steps/link_sharing.hpp"
#include "models/steps/step_times.hpp"
#include "models/steps/stepper.hpp"

namespace fleetdrill {

/// Steps by arithmetic. It keeps a cursor (the phase, and how much of it is left) and moves it only when
/// something changes: to the present at the old pace, and on from there at the new.
class FastStepper : public Stepper {
 public:
  FastStepper(StepperSetup setup, LinkSharing& sharing, std::string name);
  ~FastStepper() override { sharing_.remove(times_); }

  void sync() override;
  void start_meter(std::vector<double>& link_bytes) override;
  void add_unseen_traffic(std::vector<double>& link_bytes) override;

 private:
  void begin() override;
  void abandon() override;
  void on_stop_moved() override;

  void on_speed_changed(ImpairmentId id);
  void adopt_times();
  /// Each returns false if it could not move the cursor to the end of a step or phase.
  bool skip_whole_steps(double until_s);
  bool finish_phase(double now_s);
  void plan_wake();
  [[nodiscard]] std::vector<LinkId> dead_links_of_phase() const;

  LinkSharing& sharing_;
  StepTimes times_;
  std::vector<double> runs_per_step_;
  std::vector<std::vector<ExchangeId>> exchanges_of_phase_;
  /// The pace since the last change. Empty until the links have been shared out after a start.
  std::vector<double> phases_s_;
  double step_s_ = 0;
  std::vector<Holdup> holdups_per_step_;

  double cursor_s_ = 0;
  std::size_t phase_ = 0;
  double share_of_phase_left_ = 1;
  double unmetered_steps_ = 0;
  Timer wake_;
  Lifetime lifetime_;
};

}  // namespace fleetdrill

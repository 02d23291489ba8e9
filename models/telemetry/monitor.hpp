#pragma once

#include <deque>
#include <vector>

#include "models/telemetry/poller.hpp"

namespace fleetdrill {

/// The telemetry of a run: it sets up each kind of watch on the sensors, the jobs and the scheduler.
class Monitor : public Telemetry {
 public:
  /// `jobs` is indexed by JobId, with gaps for other workloads.
  Monitor(const Fleet& fleet, const std::vector<TrainingJob*>& jobs, SensorQuality quality);

  void watch(const Watch& watch, AlertHandler on_alert) override;

 private:
  void add(const PolledWatch& watch, const AlertHandler& on_alert);
  void add(const IdleNodeWatch& watch, const AlertHandler& on_alert);
  void add(const JobDeathWatch& watch, TrainingJob& job, const AlertHandler& on_alert);
  void add(const LossWatch& watch, TrainingJob& job, const AlertHandler& on_alert);
  void add(const GemmCheckWatch& watch, TrainingJob& job, const AlertHandler& on_alert);
  Alert signal(std::string name, std::string subject, EventId cause, NodeId node, JobId job);

  Fleet fleet_;
  const std::vector<TrainingJob*>& jobs_;
  Sensors sensors_;
  std::deque<Poller> pollers_;
};

}  // namespace fleetdrill

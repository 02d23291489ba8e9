#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "models/workloads/training_job.hpp"

namespace fleetdrill {

const MetricSpecs& fleet_metrics();

/// Judges a policy against the truth: which faults it saw, how late, and what it cordoned for nothing. It
/// only listens, and changes nothing in the run.
class Scorecard {
 public:
  /// `jobs` is indexed by JobId, with gaps for other workloads.
  Scorecard(const Fleet& fleet, const std::vector<TrainingJob*>& jobs);

  void count_cordon(NodeId node);
  void write(MetricWriter& metrics) const;

 private:
  struct Fault {
    double start_s = 0;
    /// Its own, then its sequels'.
    std::vector<ImpairmentId> impairments;
    std::optional<double> detected_s;
    /// When its effect on work last ended. No value if it has had none, or has it still.
    std::optional<double> resolved_s;
    /// The job that it hit, which must be at work again before it is resolved.
    const TrainingJob* victim = nullptr;
  };

  void on_began(ImpairmentId id);
  void on_ended(ImpairmentId id);
  void on_event(const Event& event);
  void blame(EventId event, const TrainingJob& job);
  void count_downtime(const Impairment& impairment, int change);
  [[nodiscard]] bool carries_work(CableId cable) const;
  [[nodiscard]] bool is_in_use(const Impairment& impairment, Fault& fault) const;
  [[nodiscard]] bool affects_work(EventId key, Fault& fault) const;
  void review(EventId key);
  void review_active_faults();

  Fleet fleet_;
  const std::vector<TrainingJob*>& jobs_;
  /// By the event that starts its chain.
  std::map<EventId, Fault> faults_;
  std::set<EventId> affecting_;
  struct Downtime {
    int faults = 0;
    double since_s = 0;
  };
  std::map<NodeId, Downtime> down_nodes_;
  double node_down_s_ = 0;
  double cordons_ = 0;
  double false_cordons_ = 0;
};

}  // namespace fleetdrill

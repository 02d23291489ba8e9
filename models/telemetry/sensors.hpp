#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/fields.hpp"
#include "models/telemetry/watch.hpp"
#include "models/workloads/training_job.hpp"

namespace fleetdrill {

struct SensorQuality {
  /// The age of what a poll reads.
  double delay_s = 0;
  /// The most that a speed reading is off, either way.
  double noise = 0;
};

const Section& telemetry_section();
SensorQuality read_sensor_quality(const Input& input, Physics physics);

std::string_view signal_name(GpuSignal signal);
/// The only kind of impairment that moves the signal.
Effect effect_behind(GpuSignal signal);

/// Turns the true state into late, noisy readings. They are computed when asked for, and asking changes none.
class Sensors {
 public:
  /// `jobs` is indexed by JobId, with gaps for other workloads.
  Sensors(const Fleet& fleet, const std::vector<TrainingJob*>& jobs, SensorQuality quality);

  /// What a poll at `time_s` reads. For a speed, `time_s` must be the present.
  [[nodiscard]] std::optional<double> sample(GpuSignal signal, GpuId gpu, double time_s) const;

  [[nodiscard]] const SensorQuality& quality() const { return quality_; }
  /// The job that holds the node, if a job does.
  [[nodiscard]] TrainingJob* job_on(NodeId node) const;

 private:
  [[nodiscard]] double count(GpuSignal signal, GpuId gpu, double until_s) const;
  [[nodiscard]] double single_bit_errors(ImpairmentId id, double until_s) const;
  [[nodiscard]] double true_speed(GpuId gpu, double time_s) const;
  [[nodiscard]] double median_speed(const TrainingJob& job, double time_s) const;

  Fleet fleet_;
  const std::vector<TrainingJob*>& jobs_;
  SensorQuality quality_;
  /// Every GPU that was slow at some time that a poll can still see.
  mutable std::vector<ImpairmentId> slowdowns_;
  /// Caches: each fault's errors so far, and each job's median with its time.
  mutable std::map<ImpairmentId, std::vector<double>> error_times_s_;
  mutable std::map<JobId, std::pair<double, double>> medians_;
};

}  // namespace fleetdrill

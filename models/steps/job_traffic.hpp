#pragma once

#include <vector>

#include "models/qos/network_meter.hpp"
#include "models/steps/step_times.hpp"

namespace fleetdrill {

/// Tells the meter what a job in fast mode sends, which the network never sees.
///
/// It keeps the bytes of one step by gauge, and counts steps by the clock. Those bytes come from a survey of
/// all the job's links, which is repeated after a change. A survey of a large job costs as much as hundreds
/// of faults, so surveys are rationed over the run. WAN links are few, and are read at every change.
class JobTraffic {
 public:
  JobTraffic(Clock& clock, NetworkMeter& meter, ClassId traffic_class, const GroupTimes& groups,
             const std::vector<double>& runs_per_step);

  /// Routes or rates may have changed.
  void mark_stale() { wan_stale_ = stale_ = true; }
  /// Call it with the job's times up to date. The pace is 0 while it is not stepping.
  void set_pace(double steps_per_s);
  /// Adds what was sent up to now.
  void flush();

 private:
  void survey_if_allowed();
  /// Returns how many loads it read.
  double read_page(const LoadTable& table, std::size_t page, bool wan);

  Clock& clock_;
  NetworkMeter& meter_;
  ClassId traffic_class_;
  const GroupTimes& groups_;
  const std::vector<double>& runs_per_step_;
  std::vector<std::size_t> wan_pages_;

  std::vector<double> step_bytes_;
  double steps_per_s_ = 0;
  double flushed_s_ = 0;

  /// By group: the rate of one of its flows while it runs.
  std::vector<double> flow_bytes_per_s_;
  bool stale_ = true;
  bool wan_stale_ = true;
  double loads_read_ = 0;
  double loads_in_survey_ = 0;
  Timer next_survey_;
};

}  // namespace fleetdrill

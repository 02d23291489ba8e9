#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "models/telemetry/sensors.hpp"

namespace fleetdrill {

/// Evaluates one polled watch. It reads only the GPUs whose signal could trip it, and sleeps while there are
/// none, which gives the same alerts as reading every GPU at every poll.
class Poller {
 public:
  enum class Reach : std::uint8_t { Suspects, EveryGpu };

  Poller(const Fleet& fleet, const Sensors& sensors, PolledWatch watch, AlertHandler on_alert,
         Reach reach = Reach::Suspects);

 private:
  [[nodiscard]] bool could_trip(const Impairment& impairment) const;
  /// The latest impairment that could trip the watch and that this poll or a later one can see.
  [[nodiscard]] ImpairmentId suspicion_of(GpuId gpu, double since_s) const;
  void schedule();
  void poll();
  /// Each returns the reading if it trips the watch.
  std::optional<double> test_rise(GpuId gpu, double time_s);
  std::optional<double> test_below(GpuId gpu, double time_s);
  void alert(GpuId gpu, double reading);

  Fleet fleet_;
  const Sensors& sensors_;
  PolledWatch watch_;
  AlertHandler on_alert_;
  bool reads_every_gpu_;
  std::set<GpuId> suspects_;
  /// The poll up to which a GPU's counter has been dealt with, by an alert or by a repair.
  std::map<GpuId, double> counted_until_s_;
  std::map<GpuId, std::int64_t> polls_below_;
  std::int64_t next_poll_ = 0;
  bool scheduled_ = false;
};

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "models/core/ids.hpp"

// This header is all that a policy knows of the fleet, so nothing in it leads to the true state.

namespace fleetdrill {

/// What can be read from each GPU.
enum class GpuSignal : std::uint8_t {
  /// Counters.
  FatalXids,
  SingleBitErrors,
  /// Compute speed over the median of the job's GPUs. It is missing unless the job is at work.
  RelativeSpeed,
};

enum class WatchTest : std::uint8_t {
  /// A counter has risen by more than the threshold within the window, and since its last alert.
  RisesAbove,
  /// Every poll of the window has been below the threshold.
  StaysBelow,
};

/// Reads a signal of every GPU at each multiple of `poll_s`.
struct PolledWatch {
  GpuSignal signal = GpuSignal::FatalXids;
  WatchTest test = WatchTest::RisesAbove;
  double threshold = 0;
  double window_s = 0;
  double poll_s = 0;
};

/// A job's watchdog has killed it.
struct JobDeathWatch {};

/// A node that no job is running on has stopped answering the scheduler.
struct IdleNodeWatch {};

/// Somebody sees that a job's training has gone wrong, this long after it did.
struct LossWatch {
  double notice_s = 0;
};

/// A known matrix product on every GPU of a job, before each checkpoint.
struct GemmCheckWatch {
  double takes_s = 0;
  /// The chance that it catches a corrupting GPU.
  double coverage = 0;
};

using Watch = std::variant<PolledWatch, JobDeathWatch, IdleNodeWatch, LossWatch, GemmCheckWatch>;

struct Alert {
  /// Each is not valid if the signal does not point to one.
  NodeId node;
  JobId job;
  /// The signal, on the timeline.
  EventId event;
  /// What the signal shows happened no earlier than this.
  double earliest_s = 0;
};

using AlertHandler = std::function<void(const Alert&)>;

class Telemetry {
 public:
  Telemetry() = default;
  Telemetry(const Telemetry&) = delete;
  Telemetry& operator=(const Telemetry&) = delete;
  virtual ~Telemetry() = default;

  virtual void watch(const Watch& watch, AlertHandler on_alert) = 0;
};

}  // namespace fleetdrill

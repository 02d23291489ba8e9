#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

namespace fleetdrill {

/// The order of events that share a time. Within a rank they run in the order they were scheduled.
enum class Rank : std::uint8_t {
  Completion,
  FaultEnd,
  FaultStart,
  Route,
  Poll,
  Action,
  /// Work that waits for all changes of one instant, to react to them once.
  Settle,
  Sample,
};

/// Names a scheduled event, to cancel it. A default one names nothing.
struct Ticket {
  std::uint32_t slot = 0;
  std::uint64_t sequence = 0;
};

using Callback = std::function<void()>;

/// All that a model knows of the engine's event loop.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  [[nodiscard]] virtual double now_s() const = 0;
  /// A time in the past means now. An infinite time means never.
  virtual Ticket at(double time_s, Rank rank, Callback callback) = 0;
  /// Does nothing if the event has run or was cancelled.
  virtual void cancel(Ticket ticket) = 0;
};

/// Times closer than this are one instant: sums of steps that are equal on paper differ by rounding.
inline double time_tolerance_s(double time_s) { return std::max(1e-10, time_s * 1e-12); }

/// At most one pending event: setting it again, or destroying it, cancels the last.
class Timer {
 public:
  explicit Timer(Clock& clock) : clock_(clock) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void at(double time_s, Rank rank, Callback callback) {
    cancel();
    ticket_ = clock_.at(time_s, rank, std::move(callback));
  }
  void after(double delay_s, Rank rank, Callback callback) {
    at(clock_.now_s() + delay_s, rank, std::move(callback));
  }
  void cancel() { clock_.cancel(std::exchange(ticket_, {})); }

 private:
  Clock& clock_;
  Ticket ticket_;
};

/// Runs its work once at the end of the current instant, however often it was requested.
class Deferred {
 public:
  Deferred(Clock& clock, Rank rank, Callback work) : timer_(clock), rank_(rank), work_(std::move(work)) {}

  void request() {
    if (!std::exchange(pending_, true)) {
      timer_.after(0, rank_, [this] {
        pending_ = false;
        work_();
      });
    }
  }

 private:
  Timer timer_;
  Rank rank_;
  Callback work_;
  bool pending_ = false;
};

}  // namespace fleetdrill

#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/core/clock.hpp"
#include "models/core/indexed_heap.hpp"
#include "models/core/units.hpp"

namespace fleetdrill {

/// How many events a run may have played by each time. It is spread over the run, so that a storm of events
/// is refused early, and it counts them, so that every machine refuses the same runs.
struct EventBudget {
  double run_s = 0;
  double at_start = 5e7;
  double over_run = 4e9;
};

/// Runs events by time, then rank, then the order they were scheduled in.
class EventQueue final : public Clock {
 public:
  ~EventQueue() override;

  [[nodiscard]] double now_s() const override { return now_s_; }
  Ticket at(double time_s, Rank rank, Callback callback) override;
  void cancel(Ticket ticket) override;

  /// Past it, `run_until` throws InputError. Without one there is no limit.
  void set_budget(EventBudget budget) { budget_ = budget; }

  /// When the run ends, as far as the budget tells.
  [[nodiscard]] double run_s() const { return budget_ ? budget_->run_s : infinity; }

  /// Cancelled events leave at once, and are not counted.
  [[nodiscard]] std::size_t size() const { return pending_.size(); }
  /// Infinite if no event is pending.
  [[nodiscard]] double next_s() const;
  /// Runs every event up to and including `end_s`, those they schedule too. Leaves the clock at `end_s`, or
  /// at the last event if that is infinite.
  void run_until(double end_s);
  /// Moves the clock and runs nothing. No event may be pending before `time_s`.
  void advance_to(double time_s);

 private:
  struct Order {
    double time_s = 0;
    Rank rank = Rank::Completion;
    std::uint64_t sequence = 0;

    auto operator<=>(const Order&) const = default;
  };

  /// The queue is whole again before the callback runs or is destroyed, because either may use it.
  Callback take(std::size_t slot);
  void renew_allowance();

  IndexedHeap<Order> pending_;
  std::vector<Callback> callbacks_;
  std::vector<std::size_t> free_slots_;
  std::uint64_t last_sequence_ = 0;
  double now_s_ = 0;
  std::optional<EventBudget> budget_;
  std::uint64_t played_ = 0;
  /// What the budget allowed when it was last asked. It only grows.
  std::uint64_t allowance_ = 0;
};

}  // namespace fleetdrill

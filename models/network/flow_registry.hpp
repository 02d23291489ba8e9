#pragma once

#include <cstdint>
#include <vector>

#include "models/core/clock.hpp"
#include "models/network/network.hpp"

namespace fleetdrill {

/// The life cycle that every Network shares: ids, and callbacks that run once or never.
///
/// A flow keeps its id until its callback runs, so one callback may cancel a flow that ended with it.
class FlowRegistry {
 public:
  explicit FlowRegistry(Clock& clock) : clock_(clock) {}

  void reserve(std::size_t flows) { entries_.reserve(flows); }
  FlowId open(Callback on_sent);
  /// Frees the id. The callback never runs.
  void close(FlowId flow);
  /// Schedules the callback.
  void finish(FlowId flow, double time_s);
  /// False once the flow only waits for its callback. It must be open.
  [[nodiscard]] bool is_sending(FlowId flow) const;
  void prefetch(FlowId flow) const { __builtin_prefetch(&entries_[flow.index()]); }
  /// Flows that end together call back in this order, which rounding cannot disturb.
  void sort_by_start(std::vector<FlowId>& flows) const;

 private:
  enum class State : std::uint8_t { Closed, Sending, Sent };
  struct Entry {
    Callback on_sent;
    Ticket delivery;
    std::uint64_t serial = 0;
    State state = State::Closed;
  };

  Callback release(FlowId flow);

  Clock& clock_;
  std::vector<Entry> entries_;
  std::vector<FlowId> free_ids_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace fleetdrill

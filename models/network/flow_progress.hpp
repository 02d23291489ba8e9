#pragma once

#include <vector>

#include "models/core/indexed_heap.hpp"
#include "models/network/network.hpp"

namespace fleetdrill {

/// Turns rates into end times. A flow's bytes are brought up to date only when its rate changes, and it
/// ends because its time has come, never because its bytes are found to be zero.
class FlowProgress {
 public:
  void reserve(std::size_t flows) { flows_.reserve(flows); }
  /// The flow waits until it is given a rate.
  void add(FlowId id, double bytes, double now_s);
  void remove(FlowId id) { ends_s_.erase(id.index()); }
  void set_rate(FlowId id, double bytes_per_s, double now_s);

  [[nodiscard]] double remaining_bytes(FlowId id, double now_s) const;
  /// At its present rate. Infinite if it stands still.
  [[nodiscard]] double end_s(FlowId id) const {
    return ends_s_.contains(id.index()) ? ends_s_.key(id.index()) : infinity;
  }
  /// Infinite if no flow will end.
  [[nodiscard]] double next_end_s() const { return ends_s_.empty() ? infinity : ends_s_.top_key(); }
  /// Not valid if no flow will end.
  [[nodiscard]] FlowId next_to_end() const { return ends_s_.empty() ? FlowId() : FlowId(ends_s_.top()); }
  /// Removes the flows that end now, up to rounding, and appends them to `ended`.
  void take_ended(double now_s, std::vector<FlowId>& ended);

 private:
  struct Flow {
    double start_s = 0;
    double updated_s = 0;
    double remaining_bytes = 0;
    double bytes_per_s = 0;
  };

  std::vector<Flow> flows_;
  IndexedHeap<double> ends_s_;
};

}  // namespace fleetdrill

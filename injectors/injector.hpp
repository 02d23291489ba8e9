#pragma once

#include <functional>
#include <string>

#include "models/core/timeline.hpp"
#include "models/state/true_state.hpp"

namespace fleetdrill {

class Injector;

/// What a kind of fault does. It is given an impairment with its part, end, stream and event filled in.
using FaultEffect = std::function<void(Injector&, Impairment)>;

/// One fault on one part.
struct Strike {
  std::string_view kind;
  Part part;
  double start_s = 0;
  /// Infinite if it lasts until the part is repaired.
  double until_s = infinity;
  RandomStream stream;
  std::string detail;
};

/// Puts faults into one run's true state, and takes out those that end by themselves.
class Injector {
 public:
  Injector(Clock& clock, Timeline& timeline, const Topology& topology, TrueState& state, RandomStream stream,
           double duration_s);

  /// Does nothing if it would start after the run. `effect` must outlive the run. `then` is called just
  /// after the fault has begun.
  void schedule(Strike strike, const FaultEffect& effect, Callback then = {});
  /// For effects: adds the impairment now, and ends it at its `until_s`.
  ImpairmentId impair(const Impairment& impairment);
  /// For effects: the event of a fault that follows from another.
  EventId log_sequel(std::string_view kind, const Impairment& origin, std::string detail);

  [[nodiscard]] Clock& clock() const { return clock_; }
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] TrueState& state() const { return state_; }
  [[nodiscard]] RandomStream stream() const { return stream_; }
  [[nodiscard]] double duration_s() const { return duration_s_; }

 private:
  Clock& clock_;
  Timeline& timeline_;
  const Topology& topology_;
  TrueState& state_;
  RandomStream stream_;
  double duration_s_;
};

}  // namespace fleetdrill

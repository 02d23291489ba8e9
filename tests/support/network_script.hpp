#pragma once

#include <cstdint>
#include <vector>

#include "models/network/engine.hpp"

namespace fleetdrill {

/// Flows and faults that any engine can play, so that their answers can be compared.
struct NetworkScript {
  enum class Verb : std::uint8_t { Start, Cancel, Reroute, SetCapacity };
  struct Step {
    double at_s = 0;
    Verb verb = Verb::Start;
    /// A flow, numbered by its Start; or a link.
    std::size_t subject = 0;
    /// For a Reroute, only its links count.
    FlowSpec flow;
    double capacity_bytes_per_s = 0;
  };

  std::vector<double> capacities_bytes_per_s;
  /// In order of time. One that names a flow that has ended is skipped.
  std::vector<Step> steps;
  std::size_t flows = 0;
  double end_s = 0;

  void add_flow(double at_s, FlowSpec flow);
  void add_capacity_change(double at_s, std::size_t link, double bytes_per_s);
};

/// A flow's outcome is the time of its callback; or, if that never ran, minus the bytes it had left when it
/// was cancelled or the script ended.
std::vector<double> play(const NetworkScript& script, Engine& engine);

struct ScriptShape {
  std::size_t links = 6;
  std::size_t steps = 40;
  /// Weights and fractional coefficients, which stock SimGrid does not take.
  bool weighted = true;
  double start_s = 0;
};

/// Capacities and caps come from a few round values, zero and infinity among them, so that levels tie.
NetworkScript random_script(std::uint64_t seed, const ScriptShape& shape);

/// The first flow whose outcomes differ by over `share` of the expected one plus `slack`, or their count.
std::size_t first_difference(const std::vector<double>& got, const std::vector<double>& expected,
                             double share, double slack);

}  // namespace fleetdrill

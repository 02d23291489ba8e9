#pragma once

#include <cstdint>
#include <span>

#include "models/network/flow_progress.hpp"

namespace fleetdrill {

/// Each of n flows on one link changes the rates of all the others as it ends, so few events can take days.
/// This refuses such a run, as soon as it is plain that it would pass the limit.
class RateChangeBudget {
 public:
  explicit RateChangeBudget(std::uint64_t most_changes = 2'000'000'000) : most_changes_(most_changes) {}

  /// After each solve, with the flows that it has changed. Throws InputError.
  void spend(std::span<const FlowId> changed, const FlowProgress& progress, double now_s, double run_s);

 private:
  std::uint64_t most_changes_;
  std::uint64_t changes_ = 0;
  /// Since the last look ahead.
  std::uint64_t recent_changes_ = 0;
  std::uint64_t recent_solves_ = 0;
};

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <vector>

#include "sim/record/run_result.hpp"

namespace fleetdrill {

struct Variant;

/// One policy, played on consecutive seeds.
struct PolicyRuns {
  /// Owned by the scenario.
  const Variant* variant = nullptr;
  std::uint64_t first_seed = 1;
  std::vector<RunResult> results;
};

}  // namespace fleetdrill

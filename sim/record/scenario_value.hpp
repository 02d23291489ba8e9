#pragma once

#include "models/core/value.hpp"
#include "sim/scenario/scenario.hpp"

namespace fleetdrill {

// Parts of a scenario, as records and `--json` give them.

Value workloads_to_value(const std::vector<WorkloadSummary>& workloads);

/// Each metric's declaration, in the order to show them.
Value declarations_to_value(const std::vector<DeclaredMetric>& metrics);

/// In order of their paths. A path comes twice if a policy's `set` changes its default.
Value assumptions_to_value(std::vector<Assumption> assumptions);

}  // namespace fleetdrill

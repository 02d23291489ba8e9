#pragma once

#include "models/core/value.hpp"
#include "sim/scenario/scenario.hpp"

namespace fleetdrill {

// Parts of a scenario, as records and `--json` give them.

Value workloads_to_value(const std::vector<WorkloadSummary>& workloads);

/// Each metric's declaration, in the order to show them.
Value declarations_to_value(const std::vector<DeclaredMetric>& metrics);

/// From each path to the default that stood in for it.
Value assumptions_to_value(const std::vector<Assumption>& assumptions);

}  // namespace fleetdrill

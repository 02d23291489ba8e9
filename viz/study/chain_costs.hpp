#pragma once

#include "viz/study/fault_chains.hpp"

namespace fleetdrill {

/// Fills in the jobs' phases, and what each chain cost. The chains' events and milestones must be known.
void add_chain_costs(const StudyPolicy& policy, RunChains& traced);

}  // namespace fleetdrill

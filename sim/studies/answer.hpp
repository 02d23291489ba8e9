#pragma once

#include <string>

#include "sim/studies/comparison.hpp"

namespace fleetdrill {

/// What a comparison shows, in one plain sentence that claims no more than the intervals allow. It speaks of
/// lost GPU-hours where jobs keep a ledger, and else of the headline metrics. Empty if there is nothing to
/// say.
std::string state_answer(const Comparison& comparison);

}  // namespace fleetdrill

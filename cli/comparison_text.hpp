#pragma once

#include <string>
#include <vector>

#include "sim/studies/comparison.hpp"

namespace fleetdrill {

/// A comparison for people: the headline metrics, where each job's lost GPU-hours went, and the answer.
std::string comparison_text(const std::string& heading, const Comparison& comparison);

/// The notes of all the runs, in a few lines for each policy.
std::vector<std::string> merge_notes(const Comparison& comparison);

}  // namespace fleetdrill

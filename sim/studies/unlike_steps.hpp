#pragma once

#include <string>

#include "sim/studies/comparison.hpp"

namespace fleetdrill {

/// Whether the policies change the job's ideal step.
bool has_unlike_steps(const Comparison& comparison, const std::string& job);

/// Goodput and losses are measured against a job's own ideal step. Where policies change that step, a slower
/// layout can look better, so this answers by the steps done instead. Empty if no job's ideal step differs.
std::string answer_for_unlike_steps(const Comparison& comparison);

}  // namespace fleetdrill

#pragma once

#include <vector>

#include "models/core/fields.hpp"

namespace fleetdrill {

/// From this time of day on, a source of traffic sends at this share of its rate.
struct DailyStep {
  double at_s = 0;
  double share = 1;
};

/// A list of objects with the keys `at` and `to`, which `section` declares. The steps are in order, and there
/// is at least one.
std::vector<DailyStep> read_daily_steps(const Input& daily, const Section& section);

}  // namespace fleetdrill

#include "models/workloads/daily_steps.hpp"

#include <fmt/format.h>

namespace fleetdrill {

std::vector<DailyStep> read_daily_steps(const Input& daily, const Section& section) {
  constexpr std::size_t most_daily_steps = 288;
  std::vector<DailyStep> steps;
  for (const Input& input : daily.list()) {
    const Fields fields(input, section);
    const DailyStep step{fields.number("at"), fields.number("to")};
    if (step.at_s >= day_s || (!steps.empty() && step.at_s <= steps.back().at_s)) {
      fields.reject("at", "the steps of a day must be in order, and earlier than 24h");
    }
    steps.push_back(step);
  }
  if (steps.empty() || steps.size() > most_daily_steps) {
    daily.reject(fmt::format("a day has from 1 to {} steps, not {}", most_daily_steps, steps.size()));
  }
  return steps;
}

}  // namespace fleetdrill

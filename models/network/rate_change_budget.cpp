#include "models/network/rate_change_budget.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/units.hpp"

namespace fleetdrill {

namespace {

constexpr std::uint64_t looks_in_budget = 100;
/// One solve that starts a whole fleet's flows says nothing of the next.
constexpr std::uint64_t fewest_telling_solves = 20;

/// Flows that end together cost one solve.
std::size_t count_ends(std::span<const FlowId> flows, const FlowProgress& progress, double run_s) {
  std::vector<double> ends_s;
  for (const FlowId flow : flows) {
    if (progress.end_s(flow) < run_s) {
      ends_s.push_back(progress.end_s(flow));
    }
  }
  std::ranges::sort(ends_s);
  const auto are_tied = [](double first_s, double second_s) {
    return second_s - first_s <= time_tolerance_s(first_s);
  };
  return ends_s.size() - std::ranges::unique(ends_s, are_tied).size();
}

}  // namespace

void RateChangeBudget::spend(std::span<const FlowId> changed, const FlowProgress& progress, double now_s,
                             double run_s) {
  changes_ += changed.size();
  recent_changes_ += changed.size();
  ++recent_solves_;
  std::uint64_t foreseen = 0;
  if (recent_changes_ >= most_changes_ / looks_in_budget && recent_solves_ >= fewest_telling_solves) {
    // Each end is a solve, of ever fewer flows.
    foreseen = count_ends(changed, progress, run_s) * (recent_changes_ / recent_solves_) / 2;
    recent_changes_ = recent_solves_ = 0;
  }
  if (changes_ + foreseen > most_changes_) {
    throw InputError(fmt::format(
        "by {}, flows {} their rates more often than the limit of {} times. Let fewer flows share a link at "
        "once, or shorten the run",
        format_quantity(now_s, Dimension::Time),
        changes_ > most_changes_ ? "have changed" : "are on course to change", most_changes_));
  }
}

}  // namespace fleetdrill

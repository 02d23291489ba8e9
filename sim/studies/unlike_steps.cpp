#include "sim/studies/unlike_steps.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

bool differs_by_policy(const Contrast& contrast) {
  for (std::size_t policy = 1; policy < contrast.by_policy.size(); ++policy) {
    if (contrast.difference(policy).mean && contrast.verdict(policy, Better::Neither) != Verdict::Same) {
      return true;
    }
  }
  return false;
}

/// The other policies, from the most steps to the fewest.
std::vector<std::string> rank_by_steps(const Comparison& comparison, const Contrast& steps) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t policy = 1; policy < comparison.policies.size(); ++policy) {
    if (const std::optional<double> mean = steps.estimate(policy).mean) {
      ranked.emplace_back(*mean, policy);
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, std::size_t>::first);
  const double baseline = steps.estimate(0).mean.value_or(0);
  std::vector<std::string> clauses;
  for (const auto& [mean, policy] : ranked) {
    const std::string share =
        baseline > 0 ? fmt::format(" ({})", format_metric(mean / baseline, MetricUnit::Share)) : "";
    clauses.push_back(fmt::format("'{}' {}{}", comparison.name_of(policy),
                                  format_estimate(steps.estimate(policy), MetricUnit::Count), share));
  }
  return clauses;
}

}  // namespace

bool has_unlike_steps(const Comparison& comparison, const std::string& job) {
  return std::ranges::any_of(comparison.metrics(), [&](const DeclaredMetric* metric) {
    return metric->owner == job && metric->spec.name == "step_time_ideal_s" &&
           differs_by_policy(comparison.contrast(metric->name));
  });
}

std::string answer_for_unlike_steps(const Comparison& comparison) {
  std::vector<std::string> answers;
  for (const DeclaredMetric* metric : comparison.metrics()) {
    if (metric->spec.name != "steps" || !has_unlike_steps(comparison, metric->owner)) {
      continue;
    }
    const Contrast steps = comparison.contrast(metric->name);
    answers.push_back(fmt::format(
        "The policies change the ideal step of '{}', so its goodput and lost GPU-hours do not compare. Steps "
        "done: '{}' {}; {}.",
        metric->owner, comparison.name_of(0), format_estimate(steps.estimate(0), MetricUnit::Count),
        fmt::join(rank_by_steps(comparison, steps), "; ")));
  }
  return fmt::format("{}", fmt::join(answers, " "));
}

}  // namespace fleetdrill

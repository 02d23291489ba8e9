#include "sim/studies/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

namespace fleetdrill {
namespace {

/// Two policies can reach one number by sums in another order. That is no finding, however steadily it
/// recurs.
bool differ_by_rounding(const std::optional<double>& left, const std::optional<double>& right) {
  constexpr double rounding = 1e-9;
  return left && right ? std::abs(*left - *right) <= rounding * std::abs(*right) : left == right;
}

}  // namespace

Estimate Contrast::estimate(std::size_t policy) const { return estimate_mean(by_policy[policy]); }

Estimate Contrast::difference(std::size_t policy) const {
  return estimate_mean(paired_differences(by_policy[policy], by_policy.front()));
}

Verdict Contrast::verdict(std::size_t policy, Better better) const {
  if (std::ranges::equal(by_policy[policy], by_policy.front(), differ_by_rounding)) {
    return Verdict::Same;
  }
  const Estimate change = difference(policy);
  if (!change.excludes_zero()) {
    return Verdict::Unclear;
  }
  if (better == Better::Neither) {
    return Verdict::Different;
  }
  return (change.mean > 0.0) == (better == Better::Higher) ? Verdict::Better : Verdict::Worse;
}

double Contrast::largest_mean() const {
  double largest = 0;
  for (std::size_t policy = 0; policy < by_policy.size(); ++policy) {
    largest = std::max(largest, std::abs(estimate(policy).mean.value_or(0)));
  }
  return largest;
}

std::vector<const DeclaredMetric*> Comparison::metrics() const {
  std::vector<const DeclaredMetric*> all;
  std::set<std::string_view> seen;
  for (const PolicyRuns& policy : policies) {
    for (const DeclaredMetric& metric : policy.variant->metrics) {
      if (seen.insert(metric.name).second) {
        all.push_back(&metric);
      }
    }
  }
  return all;
}

Contrast Comparison::contrast(const std::string& metric) const {
  Contrast contrast;
  for (const PolicyRuns& policy : policies) {
    Samples& samples = contrast.by_policy.emplace_back();
    for (const RunResult& result : policy.results) {
      const auto found = result.metrics.find(metric);
      samples.push_back(found != result.metrics.end() ? found->second : std::nullopt);
    }
  }
  return contrast;
}

}  // namespace fleetdrill

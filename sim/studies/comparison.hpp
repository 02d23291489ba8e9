#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "models/core/metrics.hpp"
#include "sim/record/policy_runs.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/studies/statistics.hpp"

namespace fleetdrill {

/// What the seeds say about a policy against the baseline.
enum class Verdict : std::uint8_t {
  /// No seed differs by more than rounding.
  Same,
  /// The interval includes 0, or there is none.
  Unclear,
  Better,
  Worse,
  /// Clearly different, in a quantity that has no good direction.
  Different,
};

/// One quantity under each policy of a comparison, on the same seeds. Policy 0 is the baseline.
struct Contrast {
  std::vector<Samples> by_policy;

  [[nodiscard]] Estimate estimate(std::size_t policy) const;
  /// Paired: the policy minus the baseline.
  [[nodiscard]] Estimate difference(std::size_t policy) const;
  [[nodiscard]] Verdict verdict(std::size_t policy, Better better) const;
  /// In magnitude, over the policies; 0 if none has a value.
  [[nodiscard]] double largest_mean() const;
};

/// Policies that were played on the same seeds.
struct Comparison {
  /// The baseline first.
  std::vector<PolicyRuns> policies;

  [[nodiscard]] std::size_t seed_count() const { return policies.front().results.size(); }
  [[nodiscard]] const std::string& name_of(std::size_t policy) const {
    return policies[policy].variant->policy_name;
  }
  /// Every metric that any policy has, in the order to show them. A policy's `set` can add a workload.
  [[nodiscard]] std::vector<const DeclaredMetric*> metrics() const;
  /// A policy that lacks the metric has no value in any seed.
  [[nodiscard]] Contrast contrast(const std::string& metric) const;
};

}  // namespace fleetdrill

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/record/policy_runs.hpp"
#include "sim/scenario/expectation.hpp"
#include "sim/studies/statistics.hpp"

namespace fleetdrill {

/// From good to bad, so that `std::max` of two is the ruling on both.
enum class Ruling : std::uint8_t { Pass, Inconclusive, Fail };

std::string_view ruling_name(Ruling ruling);

/// What the seeds say about one expectation under one policy.
struct Judgement {
  /// Owned by the scenario.
  const Expectation* expectation = nullptr;
  std::string policy;
  Ruling ruling = Ruling::Inconclusive;
  /// What the limits bind: the mean, or the difference, ratio or percentile.
  BoundedValue statistic;
  double confidence = 0;
  /// How far the statistic lies inside the nearer limit, in its own unit. Negative outside.
  std::optional<double> margin;
  std::size_t seeds = 0;
  std::size_t null_seeds = 0;
  /// The first with no value if that breaks the expectation, or else the one of least margin.
  std::uint64_t worst_seed = 0;
  std::optional<double> worst_value;
  /// Why it did not pass, if the interval does not say so. A phrase.
  std::string remark;
};

/// One metric, seed by seed.
Samples samples_of(const PolicyRuns& runs, const std::string& metric);

/// Judges the first `look.seeds` results, of each policy in `played` that an expectation binds: `{.seeds =
/// 20}` is one look at 20 seeds, at 95%. A policy that one is set against must be there too, on the same
/// seeds.
std::vector<Judgement> judge_results(const std::vector<Expectation>& expectations,
                                     const std::vector<PolicyRuns>& played, const SeedLook& look);

/// The same for one expectation and one of the policies in `played`.
Judgement judge_policy(const Expectation& expectation, const PolicyRuns& runs,
                       const std::vector<PolicyRuns>& played, const SeedLook& look);

/// The worst of them. No judgement at all is no pass.
Ruling overall_ruling(const std::vector<Judgement>& judgements);

/// "91.2% (90.1% to 92.3%)", then the remark.
std::string describe_finding(const Judgement& judgement);

/// A value of what the expectation limits.
std::string format_limited(std::optional<double> value, const Expectation& expectation);

}  // namespace fleetdrill

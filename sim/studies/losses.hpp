#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/studies/comparison.hpp"

namespace fleetdrill {

/// An entry below this share of the whole is only what rounding leaves.
constexpr double negligible_ledger_share = 1e-11;

/// "redone" for the metric time.redone_s.
std::string_view ledger_entry_name(const MetricSpec& spec);

/// One entry of a job's ledger.
struct Loss {
  std::string cause;
  std::string meaning;
  Contrast gpu_hours;
};

/// Where one job's GPU-hours went, other than into its steps. A policy that lacks the job has no values.
struct JobLosses {
  std::string workload;
  /// The largest first, by the policy that loses most to it. Those that are zero everywhere are left out.
  std::vector<Loss> losses;
  Contrast total_gpu_hours;
  /// The whole ledger, productive time included.
  Contrast held_gpu_hours;
};

/// For each workload that keeps a ledger.
std::vector<JobLosses> count_losses(const Comparison& comparison);

/// Several jobs as one, each cause summed seed by seed. A policy counts the jobs that it has.
JobLosses sum_losses(const std::vector<JobLosses>& jobs);

}  // namespace fleetdrill

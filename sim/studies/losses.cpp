#include "sim/studies/losses.hpp"

#include <algorithm>
#include <utility>

#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

void add_to(Contrast& sum, const Contrast& part) {
  sum.by_policy.resize(part.by_policy.size(), Samples(part.by_policy.front().size()));
  for (std::size_t policy = 0; policy < part.by_policy.size(); ++policy) {
    for (std::size_t seed = 0; seed < part.by_policy[policy].size(); ++seed) {
      if (const std::optional<double>& value = part.by_policy[policy][seed]) {
        std::optional<double>& total = sum.by_policy[policy][seed];
        total = total.value_or(0) + *value;
      }
    }
  }
}

/// Each policy's own count of GPUs, which its `set` may have changed.
Contrast in_gpu_hours(const Comparison& comparison, const DeclaredMetric& metric) {
  Contrast contrast = comparison.contrast(metric.name);
  for (std::size_t policy = 0; policy < contrast.by_policy.size(); ++policy) {
    const std::vector<WorkloadSummary>& workloads = comparison.policies[policy].variant->workloads;
    const auto job = std::ranges::find(workloads, metric.owner, &WorkloadSummary::name);
    for (std::optional<double>& value : contrast.by_policy[policy]) {
      value = value && job != workloads.end() ? std::optional(*value * job->gpus / hour_s) : std::nullopt;
    }
  }
  return contrast;
}

void rank_losses(JobLosses& job) {
  const double negligible = negligible_ledger_share * job.held_gpu_hours.largest_mean();
  std::erase_if(job.losses, [&](const Loss& loss) { return loss.gpu_hours.largest_mean() <= negligible; });
  std::ranges::stable_sort(job.losses, std::greater(),
                           [](const Loss& loss) { return loss.gpu_hours.largest_mean(); });
}

}  // namespace

std::string_view ledger_entry_name(const MetricSpec& spec) {
  constexpr std::string_view prefix = "time.";
  constexpr std::string_view suffix = "_s";
  std::string_view name = spec.name;
  name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
  return name;
}

std::vector<JobLosses> count_losses(const Comparison& comparison) {
  const Contrast no_values{std::vector(comparison.policies.size(), Samples(comparison.seed_count()))};
  std::vector<JobLosses> jobs;
  for (const DeclaredMetric* metric : comparison.metrics()) {
    if (metric->spec.prominence != Prominence::Ledger) {
      continue;
    }
    auto job = std::ranges::find(jobs, metric->owner, &JobLosses::workload);
    if (job == jobs.end()) {
      job = jobs.insert(job, {.workload = metric->owner, .total_gpu_hours = no_values});
    }
    Loss entry{.cause = std::string(ledger_entry_name(metric->spec)),
               .meaning = std::string(metric->spec.help),
               .gpu_hours = in_gpu_hours(comparison, *metric)};
    add_to(job->held_gpu_hours, entry.gpu_hours);
    if (is_lost_time(entry.cause)) {
      add_to(job->total_gpu_hours, entry.gpu_hours);
      job->losses.push_back(std::move(entry));
    }
  }
  std::ranges::for_each(jobs, rank_losses);
  return jobs;
}

JobLosses sum_losses(const std::vector<JobLosses>& jobs) {
  JobLosses sum;
  for (const JobLosses& job : jobs) {
    add_to(sum.total_gpu_hours, job.total_gpu_hours);
    add_to(sum.held_gpu_hours, job.held_gpu_hours);
    for (const Loss& loss : job.losses) {
      auto same = std::ranges::find(sum.losses, loss.cause, &Loss::cause);
      if (same == sum.losses.end()) {
        same = sum.losses.insert(same, {.cause = loss.cause, .meaning = loss.meaning});
      } else if (loss.gpu_hours.largest_mean() > same->gpu_hours.largest_mean()) {
        // Kinds of workload word a cause differently.
        same->meaning = loss.meaning;
      }
      add_to(same->gpu_hours, loss.gpu_hours);
    }
  }
  rank_losses(sum);
  return sum;
}

}  // namespace fleetdrill

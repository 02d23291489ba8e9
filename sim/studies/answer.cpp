#include "sim/studies/answer.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "sim/studies/losses.hpp"
#include "sim/studies/unlike_steps.hpp"

namespace fleetdrill {
namespace {

std::string interval_of(const Estimate& estimate) {
  if (!estimate.margin) {
    return "one seed, so no interval";
  }
  if (*estimate.margin == 0) {
    return fmt::format("the same in all {} seeds", estimate.count);
  }
  return fmt::format("95% interval {} to {}", format_amount(estimate.low().value_or(0)),
                     format_amount(estimate.high().value_or(0)));
}

/// The closing clause: the cause for which `amount` is largest.
template <typename Amount>
std::string largest_cause(const JobLosses& jobs, const Amount& amount) {
  const auto largest = std::ranges::max_element(jobs.losses, {}, amount);
  return largest == jobs.losses.end()
             ? ""
             : fmt::format("; the largest cause, at {}, is '{}': {}", format_amount(amount(*largest)),
                           largest->cause, largest->meaning);
}

std::string answer_for_one_policy(const Comparison& comparison, const JobLosses& jobs) {
  if (jobs.losses.empty()) {
    return fmt::format("'{}' loses no GPU-hours", comparison.name_of(0));
  }
  const Estimate lost = jobs.total_gpu_hours.estimate(0);
  const auto amount = [](const Loss& loss) { return loss.gpu_hours.estimate(0).mean.value_or(0); };
  return fmt::format("'{}' loses {} of its {} GPU-hours ({}){}", comparison.name_of(0),
                     format_amount(lost.mean.value_or(0)),
                     format_amount(jobs.held_gpu_hours.estimate(0).mean.value_or(0)), interval_of(lost),
                     largest_cause(jobs, amount));
}

std::string answer_for_pair(const Comparison& comparison, const JobLosses& jobs, std::size_t other) {
  const Verdict verdict = jobs.total_gpu_hours.verdict(other, Better::Lower);
  if (verdict == Verdict::Same) {
    return fmt::format("'{}' and '{}' lose the same, {} GPU-hours", comparison.name_of(0),
                       comparison.name_of(other), format_metric(jobs.total_gpu_hours.estimate(0).mean, {}));
  }
  // Turned so that the sentence is about whichever loses more.
  Estimate gap = jobs.total_gpu_hours.difference(other);
  const bool baseline_loses_more = gap.mean <= 0.0;
  gap.mean = std::abs(gap.mean.value_or(0));
  const std::string claim = fmt::format(
      "'{}' loses {} more GPU-hours than '{}'", comparison.name_of(baseline_loses_more ? 0 : other),
      format_amount(*gap.mean), comparison.name_of(baseline_loses_more ? other : 0));
  if (verdict == Verdict::Unclear && gap.margin) {
    return fmt::format("{} on average, but that may be chance ({}); more seeds would narrow it", claim,
                       interval_of(gap));
  }
  const auto amount = [&](const Loss& loss) {
    return (baseline_loses_more ? -1 : 1) * loss.gpu_hours.difference(other).mean.value_or(0);
  };
  return fmt::format("{} ({}){}", claim, interval_of(gap), largest_cause(jobs, amount));
}

std::string answer_from_losses(const Comparison& comparison, const JobLosses& jobs) {
  if (comparison.policies.size() == 1) {
    return answer_for_one_policy(comparison, jobs);
  }
  std::size_t best = 1;
  for (std::size_t policy = 2; policy < comparison.policies.size(); ++policy) {
    if (jobs.total_gpu_hours.estimate(policy).mean < jobs.total_gpu_hours.estimate(best).mean) {
      best = policy;
    }
  }
  std::string answer = answer_for_pair(comparison, jobs, best);
  if (comparison.policies.size() > 2) {
    answer = fmt::format("Of the {} alternatives, '{}' loses least on average: {}",
                         comparison.policies.size() - 1, comparison.name_of(best), answer);
  }
  if (jobs.held_gpu_hours.verdict(best, Better::Neither) != Verdict::Same) {
    answer +=
        fmt::format("; but their jobs differ in size: {} GPU-hours under '{}', {} under '{}'",
                    format_metric(jobs.held_gpu_hours.estimate(0).mean, {}), comparison.name_of(0),
                    format_metric(jobs.held_gpu_hours.estimate(best).mean, {}), comparison.name_of(best));
  }
  return answer;
}

std::string judge_headlines(const Comparison& comparison, std::size_t policy) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> findings;
  for (const Verdict wanted : {Verdict::Better, Verdict::Worse}) {
    std::vector<std::string_view> names;
    for (const DeclaredMetric* metric : comparison.metrics()) {
      if (metric->spec.prominence == Prominence::Headline &&
          comparison.contrast(metric->name).verdict(policy, metric->spec.better) == wanted) {
        names.emplace_back(metric->name);
      }
    }
    if (!names.empty()) {
      findings.push_back(fmt::format("{} in {}", wanted == Verdict::Better ? "better" : "worse",
                                     names.size() > most_named
                                         ? fmt::format("{} metrics", names.size())
                                         : fmt::format("{}", fmt::join(names, " and "))));
    }
  }
  return findings.empty()
             ? fmt::format("'{}' is not clearly better or worse", comparison.name_of(policy))
             : fmt::format("'{}' is {}", comparison.name_of(policy), fmt::join(findings, ", but "));
}

std::string answer_from_headlines(const Comparison& comparison) {
  if (comparison.seed_count() == 1) {
    return "One seed cannot tell a difference from chance";
  }
  std::vector<std::string> judgements;
  for (std::size_t policy = 1; policy < comparison.policies.size(); ++policy) {
    judgements.push_back(judge_headlines(comparison, policy));
  }
  return fmt::format("Against '{}', {}", comparison.name_of(0), fmt::join(judgements, "; "));
}

bool every_policy_has_values(const Contrast& contrast) {
  return !contrast.by_policy.empty() && std::ranges::all_of(contrast.by_policy, [](const Samples& samples) {
    return samples.front().has_value();
  });
}

}  // namespace

std::string state_answer(const Comparison& comparison) {
  if (std::string answer = answer_for_unlike_steps(comparison); !answer.empty()) {
    return answer;
  }
  const JobLosses jobs = sum_losses(count_losses(comparison));
  if (every_policy_has_values(jobs.total_gpu_hours)) {
    return answer_from_losses(comparison, jobs) + ".";
  }
  return comparison.policies.size() > 1 ? answer_from_headlines(comparison) + "." : "";
}

}  // namespace fleetdrill

#include "sim/studies/judgement.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

/// A value that equals its limit on paper may miss it by this share in doubles.
constexpr double rounding_share = 1e-9;

double margin_of(double value, const Expectation& expectation) {
  const double above = expectation.at_least ? value - *expectation.at_least : infinity;
  const double below = expectation.at_most ? *expectation.at_most - value : infinity;
  return std::min(above, below);
}

/// `scale` is the size of the numbers that a difference was taken of, whose rounding it inherits.
Ruling rule_on(double low, double high, const Expectation& expectation, double scale) {
  const auto slack = [&](double limit) { return rounding_share * std::max(std::abs(limit), scale); };
  const double least =
      expectation.at_least ? *expectation.at_least - slack(*expectation.at_least) : -infinity;
  const double most = expectation.at_most ? *expectation.at_most + slack(*expectation.at_most) : infinity;
  if (high < least || low > most) {
    return Ruling::Fail;
  }
  return low >= least && high <= most ? Ruling::Pass : Ruling::Inconclusive;
}

Samples seed_by_seed(const Expectation& expectation, const Samples& own, const Samples& other) {
  if (expectation.relation != PolicyRelation::DividedBy) {
    return expectation.relation == PolicyRelation::Minus ? paired_differences(own, other) : own;
  }
  Samples ratios(own.size());
  for (std::size_t index = 0; index < own.size(); ++index) {
    const std::optional<double>& top = own[index];
    if (const double bottom = other[index].value_or(0); top && bottom != 0) {
      ratios[index] = *top / bottom;
    }
  }
  return ratios;
}

/// A seed with no value ranks as the worst: a job that never recovers is slower than any that does.
BoundedValue percentile_of(Samples values, const Expectation& expectation, double confidence) {
  const double share = expectation.percentile.value_or(0);
  if (expectation.skips_nulls) {
    return bounded_percentile(values, share, confidence);
  }
  const bool high_is_bad = expectation.at_most && (!expectation.at_least || share >= 0.5);
  for (std::optional<double>& value : values) {
    value = value.value_or(high_is_bad ? infinity : -infinity);
  }
  return bounded_percentile(values, share, confidence);
}

/// Among the seeds that count. `present` has no value where the metric has none.
std::size_t worst_position(const Samples& values, const Samples& present, const Expectation& expectation) {
  std::size_t worst = 0;
  double least_margin = infinity;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::optional<double>& value = values[index];
    const double without_value = present[index] || expectation.skips_nulls ? infinity : -infinity;
    if (const double margin = value ? margin_of(*value, expectation) : without_value; margin < least_margin) {
      worst = index;
      least_margin = margin;
    }
  }
  return worst;
}

/// For what the interval alone does not settle or explain.
void amend_ruling(Judgement& judgement) {
  const Expectation& expectation = *judgement.expectation;
  const bool unbounded = !judgement.statistic.low || !judgement.statistic.high;
  if (judgement.null_seeds > 0) {
    judgement.remark = fmt::format("no value in {} of {} seeds", judgement.null_seeds, judgement.seeds);
  }
  const auto add_remark = [&](const std::string& remark) {
    judgement.remark += (judgement.remark.empty() ? "" : "; ") + remark;
  };
  if (judgement.null_seeds > 0 && !expectation.skips_nulls && !expectation.percentile) {
    judgement.ruling = Ruling::Fail;
  } else if (judgement.seeds < expectation.min_seeds) {
    judgement.ruling = Ruling::Inconclusive;
    add_remark(fmt::format("it asks for {} seeds", expectation.min_seeds));
  } else if (judgement.ruling != Ruling::Inconclusive || !unbounded) {
    return;
  } else if (expectation.percentile) {
    add_remark(fmt::format("it takes {} seeds to bound this percentile",
                           seeds_to_bound_percentile(*expectation.percentile, judgement.confidence)));
  } else if (judgement.seeds - judgement.null_seeds < 2) {
    add_remark("an interval takes 2 values");
  } else {
    add_remark(fmt::format("{}'s mean cannot be told from 0", expectation.other_policy));
  }
}

Judgement judge_one(const Expectation& expectation, const PolicyRuns& runs, const PolicyRuns& other_runs,
                    const SeedLook& look) {
  ensure(look.seeds > 0 && look.seeds <= std::min(runs.results.size(), other_runs.results.size()) &&
             runs.first_seed == other_runs.first_seed,
         "the seeds that are judged were played");
  Samples own = samples_of(runs, expectation.metric);
  Samples other = samples_of(other_runs, expectation.metric);
  own.resize(look.seeds);
  other.resize(look.seeds);
  const Samples values = seed_by_seed(expectation, own, other);
  // A seed whose denominator is 0 has no ratio, but it counts in the ratio of the means.
  const Samples present = expectation.percentile ? values : paired_differences(own, other);

  BoundedValue statistic = bounded_mean(values, look.confidence());
  if (expectation.percentile) {
    statistic = percentile_of(values, expectation, look.confidence());
  } else if (expectation.relation == PolicyRelation::DividedBy) {
    statistic = bounded_ratio(own, other, look.confidence());
  }
  const double scale =
      expectation.relation == PolicyRelation::Minus ? std::abs(estimate_mean(other).mean.value_or(0)) : 0;
  const auto finite = [](const std::optional<double>& number) {
    return number && std::isfinite(*number) ? number : std::nullopt;
  };
  const std::optional<double> value = finite(statistic.value);
  const std::size_t worst = worst_position(values, present, expectation);
  Judgement judgement{
      .expectation = &expectation,
      .policy = runs.variant->policy_name,
      .ruling =
          rule_on(statistic.low.value_or(-infinity), statistic.high.value_or(infinity), expectation, scale),
      .statistic = {value, finite(statistic.low), finite(statistic.high)},
      .confidence = look.confidence(),
      .margin = value ? std::optional(margin_of(*value, expectation)) : std::nullopt,
      .seeds = look.seeds,
      .null_seeds = static_cast<std::size_t>(std::count(present.begin(), present.end(), std::nullopt)),
      .worst_seed = runs.first_seed + worst,
      .worst_value = values[worst],
  };
  amend_ruling(judgement);
  return judgement;
}

}  // namespace

std::string_view ruling_name(Ruling ruling) {
  constexpr std::array<std::string_view, 3> names = {"pass", "inconclusive", "fail"};
  return names.at(static_cast<std::size_t>(ruling));
}

Samples samples_of(const PolicyRuns& runs, const std::string& metric) {
  Samples samples;
  for (const RunResult& result : runs.results) {
    const auto found = result.metrics.find(metric);
    samples.push_back(found != result.metrics.end() ? found->second : std::nullopt);
  }
  return samples;
}

Judgement judge_policy(const Expectation& expectation, const PolicyRuns& runs,
                       const std::vector<PolicyRuns>& played, const SeedLook& look) {
  if (expectation.relation == PolicyRelation::Alone) {
    return judge_one(expectation, runs, runs, look);
  }
  const auto other = std::ranges::find(played, expectation.other_policy,
                                       [](const PolicyRuns& one) { return one.variant->policy_name; });
  ensure(other != played.end(), "the policy that another is set against was played");
  return judge_one(expectation, runs, *other, look);
}

std::vector<Judgement> judge_results(const std::vector<Expectation>& expectations,
                                     const std::vector<PolicyRuns>& played, const SeedLook& look) {
  std::vector<Judgement> judgements;
  for (const Expectation& expectation : expectations) {
    for (const PolicyRuns& runs : played) {
      if (expectation.binds(runs.variant->policy_name)) {
        judgements.push_back(judge_policy(expectation, runs, played, look));
      }
    }
  }
  return judgements;
}

Ruling overall_ruling(const std::vector<Judgement>& judgements) {
  return judgements.empty() ? Ruling::Inconclusive
                            : std::ranges::max_element(judgements, {}, &Judgement::ruling)->ruling;
}

std::string format_limited(std::optional<double> value, const Expectation& expectation) {
  if (value && expectation.relation == PolicyRelation::DividedBy) {
    return fmt::format("{:.4g}", *value);
  }
  return expectation.relation == PolicyRelation::Minus ? format_difference({.mean = value}, expectation.unit)
                                                       : format_metric(value, expectation.unit);
}

std::string describe_finding(const Judgement& judgement) {
  const auto& [value, low, high] = judgement.statistic;
  if (!value) {
    return judgement.remark;
  }
  const auto shown = [&](const std::optional<double>& number) {
    return number ? format_limited(number, *judgement.expectation) : "?";
  };
  std::string text = shown(value);
  if (shown(low) != shown(high)) {
    text += fmt::format(" ({} to {})", shown(low), shown(high));
  }
  return judgement.remark.empty() ? text : fmt::format("{}; {}", text, judgement.remark);
}

}  // namespace fleetdrill

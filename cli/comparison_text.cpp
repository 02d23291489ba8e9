#include "cli/comparison_text.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "models/core/units.hpp"
#include "sim/studies/answer.hpp"
#include "sim/studies/figures.hpp"
#include "sim/studies/losses.hpp"
#include "sim/studies/unlike_steps.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t widest_policy_name = 16;
constexpr std::size_t widest_metric_name = 30;

using Row = std::vector<std::string>;
/// The policies of one table: the baseline, and as many others as fit beside it.
using Group = std::vector<std::size_t>;

/// A label, a column for each policy, one for the difference if there is just one, and a remark.
Table table_for(const Group& group) {
  std::vector<Align> columns(group.size() + (group.size() == 2 ? 3 : 2), Align::Right);
  columns.front() = Align::Left;
  columns.back() = Align::Left;
  return Table(columns);
}

Row heading_row(std::string label, const Comparison& comparison, const Group& group) {
  Row row = {std::move(label)};
  for (const std::size_t policy : group) {
    row.push_back(shortened(comparison.name_of(policy), widest_policy_name));
  }
  if (group.size() == 2) {
    row.emplace_back("difference");
  }
  return row;
}

/// How the numbers of one row are written.
struct Style {
  std::function<std::string(const Estimate&)> mean;
  std::function<std::string(const Estimate&)> estimate;
  std::function<std::string(const Estimate&)> difference;
};

Style style_of(MetricUnit unit) {
  return {[unit](const Estimate& estimate) { return format_mean(estimate, unit); },
          [unit](const Estimate& estimate) { return format_estimate(estimate, unit); },
          [unit](const Estimate& difference) { return format_difference(difference, unit); }};
}

Style style_of(const JobLosses& job) {
  const PartsOf parts(job.total_gpu_hours.largest_mean());
  return {[parts](const Estimate& estimate) { return parts.amount(estimate.mean); },
          [parts](const Estimate& estimate) { return parts.estimate(estimate); },
          [parts](const Estimate& difference) { return parts.difference(difference); }};
}

std::string difference_cell(const Contrast& contrast, std::size_t policy, const Style& style) {
  const Estimate difference = contrast.difference(policy);
  const bool same = difference.mean && contrast.verdict(policy, Better::Neither) == Verdict::Same;
  return same ? "same" : style.difference(difference);
}

/// All but the remark. A lone policy has no difference to show an interval on, so its own values do.
Row value_row(std::string label, const Contrast& contrast, const Style& style, const Group& group) {
  Row row = {std::move(label)};
  for (const std::size_t policy : group) {
    const Estimate estimate = contrast.estimate(policy);
    row.push_back(group.size() == 1 ? style.estimate(estimate) : style.mean(estimate));
  }
  if (group.size() == 2) {
    row.push_back(difference_cell(contrast, group.back(), style));
  }
  return row;
}

std::string verdict_word(const Contrast& contrast, std::size_t policy, Better better) {
  const Verdict verdict = contrast.verdict(policy, better);
  if (verdict == Verdict::Better || verdict == Verdict::Worse) {
    return verdict == Verdict::Better ? "better" : "worse";
  }
  return "";
}

std::string joined(const std::string& first, std::string_view between, const std::string& second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : between, second);
}

/// Says so if some seeds had no value, and the row rests on fewer than all.
std::string coverage_remark(const Contrast& contrast, const Group& group) {
  const std::size_t seeds = contrast.by_policy.front().size();
  std::size_t fewest = seeds;
  std::size_t most = 0;
  for (const std::size_t policy : group) {
    for (const std::size_t count : {contrast.estimate(policy).count, contrast.difference(policy).count}) {
      fewest = count > 0 ? std::min(fewest, count) : fewest;
      most = std::max(most, count);
    }
  }
  if (fewest == seeds) {
    return "";
  }
  return fewest == most ? fmt::format("({} of {} seeds)", most, seeds)
                        : fmt::format("({}-{} of {} seeds)", fewest, most, seeds);
}

/// With several policies to compare, the differences go under the values.
Row difference_row(const Contrast& contrast, const Style& style, Better better, const Group& group) {
  Row row = {"", ""};
  for (std::size_t column = 1; column < group.size(); ++column) {
    row.push_back(joined(verdict_word(contrast, group[column], better), " ",
                         difference_cell(contrast, group[column], style)));
  }
  return row;
}

/// In the network's long names it is the middle that tells them apart, so there the owner goes first.
std::string label_of(const DeclaredMetric& metric) {
  const bool drops_owner = metric.owner == "network" && metric.name.size() > widest_metric_name;
  return shortened(drops_owner ? metric.name.substr(metric.owner.size() + 1) : metric.name,
                   widest_metric_name);
}

/// Goodput against unlike ideal steps would flatter a slow layout, so there the steps take its place.
bool is_headline(const Comparison& comparison, const DeclaredMetric& metric) {
  const bool trades_places = (metric.spec.name == "goodput" || metric.spec.name == "steps") &&
                             has_unlike_steps(comparison, metric.owner);
  return (metric.spec.prominence == Prominence::Headline) != trades_places;
}

Table headline_table(const Comparison& comparison, const Group& group) {
  Table table = table_for(group);
  table.add(heading_row("", comparison, group));
  for (const DeclaredMetric* metric : comparison.metrics()) {
    const MetricSpec& spec = metric->spec;
    if (!is_headline(comparison, *metric)) {
      continue;
    }
    const Contrast contrast = comparison.contrast(metric->name);
    const Style style = style_of(spec.unit);
    Row row = value_row(label_of(*metric), contrast, style, group);
    row.push_back(joined(group.size() == 2 ? verdict_word(contrast, group.back(), spec.better) : "", " ",
                         coverage_remark(contrast, group)));
    table.add(row);
    if (group.size() > 2) {
      table.add(difference_row(contrast, style, spec.better, group));
    }
  }
  return table;
}

/// Nothing unless the job holds as much under each of these policies.
std::string held_remark(const Contrast& held_gpu_hours, const Group& group) {
  const bool same = std::ranges::all_of(group, [&](std::size_t policy) {
    return held_gpu_hours.verdict(policy, Better::Neither) == Verdict::Same;
  });
  const std::optional<double> held = held_gpu_hours.estimate(0).mean;
  return same && held ? fmt::format("of {} GPU-hours in all", format_amount(*held)) : "";
}

Table loss_table(const Comparison& comparison, const JobLosses& job, const Group& group) {
  const Style style = style_of(job);
  Table table = table_for(group);
  table.add(heading_row("", comparison, group));
  const auto add_row = [&](const std::string& label, const Contrast& gpu_hours, const std::string& remark) {
    Row row = value_row("  " + label, gpu_hours, style, group);
    row.push_back(remark);
    table.add(row);
  };
  for (const Loss& loss : job.losses) {
    add_row(loss.cause, loss.gpu_hours, loss.meaning);
  }
  add_row("total", job.total_gpu_hours, held_remark(job.held_gpu_hours, group));
  if (group.size() > 2) {
    table.add(difference_row(job.total_gpu_hours, style, Better::Neither, group));
  }
  return table;
}

/// One table, or several if the policies do not fit the page side by side.
std::string in_groups(std::size_t policies, const std::function<Table(const Group&)>& make_table) {
  std::string text;
  Group group = {0};
  for (std::size_t policy = 1; policy < policies; ++policy) {
    group.push_back(policy);
    if (group.size() > 2 && !make_table(group).fits()) {
      group.pop_back();
      text += make_table(group).render() + "\n";
      group = {0, policy};
    }
  }
  return text + make_table(group).render();
}

std::string introduction(const Comparison& comparison) {
  const PolicyRuns& baseline = comparison.policies.front();
  const bool same_duration = std::ranges::all_of(comparison.policies, [&](const PolicyRuns& policy) {
    return policy.variant->duration_s == baseline.variant->duration_s;
  });
  const auto duration = [](const Variant& variant) {
    return format_quantity(variant.duration_s, Dimension::Time);
  };
  Table table({Align::Left, Align::Left}, 2);
  for (const PolicyRuns& policy : comparison.policies) {
    const Variant& variant = *policy.variant;
    table.add({variant.policy_name,
               joined(variant.policy_description, ", for ", same_duration ? "" : duration(variant))});
  }
  const bool several_seeds = comparison.seed_count() > 1;
  std::string method =
      several_seeds ? fmt::format("Means over {}", counted(comparison.seed_count(), "seed")) : "One seed";
  method = joined(method, " of ", same_duration ? duration(*baseline.variant) : "");
  if (comparison.policies.size() > 1) {
    method += fmt::format("; differences from '{}', seed by seed", comparison.name_of(0));
  }
  return table.render() +
         paragraph(method + (several_seeds ? "; ± is the 95% interval." : "; no intervals."));
}

}  // namespace

std::string comparison_text(const std::string& heading, const Comparison& comparison) {
  const std::size_t policies = comparison.policies.size();
  std::string text = paragraph(heading) + introduction(comparison) + "\n";
  text += in_groups(policies, [&](const Group& group) { return headline_table(comparison, group); });
  for (const JobLosses& job : count_losses(comparison)) {
    if (!job.losses.empty() && !has_unlike_steps(comparison, job.workload)) {
      text +=
          fmt::format("\n{}", paragraph(fmt::format("Where the lost GPU-hours of '{}' went", job.workload)));
      text += in_groups(policies, [&](const Group& group) { return loss_table(comparison, job, group); });
    }
  }
  const std::string answer = state_answer(comparison);
  return answer.empty() ? text : text + "\n" + paragraph(answer);
}

std::vector<std::string> merge_notes(const Comparison& comparison) {
  constexpr std::size_t most_from_a_run = 3;
  const auto has_notes = [](const RunResult& result) { return !result.notes.empty(); };
  std::vector<std::string> lines;
  for (const PolicyRuns& policy : comparison.policies) {
    const auto first = std::ranges::find_if(policy.results, has_notes);
    if (first == policy.results.end()) {
      continue;
    }
    const std::string& name = policy.variant->policy_name;
    const std::uint64_t seed = policy.first_seed + static_cast<std::uint64_t>(first - policy.results.begin());
    for (std::size_t index = 0; index < std::min(first->notes.size(), most_from_a_run); ++index) {
      lines.push_back(fmt::format("'{}', seed {}: {}", name, seed, first->notes[index]));
    }
    const auto noted_seeds = std::ranges::count_if(policy.results, has_notes);
    if (noted_seeds > 1 || first->notes.size() > most_from_a_run) {
      lines.push_back(fmt::format("'{}' has notes in {} of {}; --json lists them all.", name, noted_seeds,
                                  counted(policy.results.size(), "seed")));
    }
  }
  return lines;
}

}  // namespace fleetdrill

#include "sim/drill/monitoring/result_labels.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_template_inputs = 200'000;
/// The rule's labels may replace all of a result's, and this one still tells which it was.
constexpr const char* number_label = "fleetdrill_result";

/// Results that differ only in a value which no template reads are filled in once.
std::string value_text(double value, bool is_read) { return fmt::format("{}", is_read ? value : 1); }

}  // namespace

ResultId ResultLabels::id_of(PromLabels labels) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(labels), labels_.size());
  if (is_new) {
    labels_.push_back(&entry->first);
  }
  return entry->second;
}

PromLabels ResultLabels::named(PromLabels labels) const {
  labels.erase("__name__");
  labels[rule_.is_alert ? "alertname" : "__name__"] = rule_.name;
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

void ResultLabels::fill_in_templates(const RangeAnswer& answer, bool reads_value) {
  std::set<TemplateInput> unknown;
  for (const RangeAnswer::Series& series : answer.series) {
    for (const auto& [time, value] : series.values) {
      if (TemplateInput input(series.labels, value_text(value, reads_value)); !filled_in_.contains(input)) {
        unknown.insert(std::move(input));
      }
    }
  }
  if (filled_in_.size() + unknown.size() > most_template_inputs) {
    throw InputError(
        fmt::format("{} has templates in its labels, and more than {} different results for them",
                    rule_.title(), format_amount(most_template_inputs)));
  }
  const std::vector<TemplateInput> inputs(unknown.begin(), unknown.end());
  std::vector<RuleTrial> trials;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (index % RuleTrial::most_series == 0) {
      trials.push_back({.queries = {{"ALERTS"}}});
    }
    trials.back().series.push_back({inputs[index].first, inputs[index].second});
    trials.back().series.back().labels[number_label] = std::to_string(index);
  }
  Value entry =
      MapBuilder()
          .add("alert", "Labelled")
          .add("expr", fmt::format(R"({{{}!=""}})", number_label))
          .add("labels", std::map<std::string, std::string>(rule_.labels.begin(), rule_.labels.end()))
          .take();
  for (PromSample& alert : manager_.play(std::move(entry), rule_.every_ms, trials)) {
    const TemplateInput& input = inputs.at(std::stoul(alert.labels.at(number_label)));
    alert.labels.erase(number_label);
    alert.labels.erase("alertstate");
    filled_in_.emplace(input, id_of(named(std::move(alert.labels))));
  }
}

std::vector<RuleInstant> ResultLabels::instants_in(const RangeAnswer& answer, std::size_t times) {
  const auto texts = std::views::values(rule_.labels);
  const bool has_templates = rule_.is_alert && std::ranges::any_of(texts, is_template);
  const bool reads_value = std::ranges::any_of(texts, is_template_of_value);
  if (has_templates) {
    fill_in_templates(answer, reads_value);
  }
  std::vector<RuleInstant> instants(times);
  for (const RangeAnswer::Series& series : answer.series) {
    PromLabels merged = rule_.labels;
    merged.insert(series.labels.begin(), series.labels.end());
    const ResultId plain = has_templates ? ResultId() : id_of(named(std::move(merged)));
    for (const auto& [time, value] : series.values) {
      instants.at(time).emplace_back(
          has_templates ? filled_in_.at({series.labels, value_text(value, reads_value)}) : plain, value);
    }
  }
  for (RuleInstant& instant : instants) {
    std::ranges::sort(instant, {}, &RuleInstant::value_type::first);
  }
  return instants;
}

}  // namespace fleetdrill

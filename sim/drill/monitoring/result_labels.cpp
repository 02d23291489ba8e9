#include "sim/drill/monitoring/result_labels.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_template_inputs = 100'000;
/// Bounds the memory of one promtool.
constexpr std::size_t most_rules_at_once = 5000;

/// Results that differ only in a value which no template reads are filled in once.
std::string value_text(double value, bool is_read) { return fmt::format("{}", is_read ? value : 1); }

/// An expression whose only result has these labels and this value.
std::string literal_result(const PromLabels& labels, const std::string& value) {
  std::string expression = fmt::format("vector({})", value);
  for (const auto& [name, text] : labels) {
    expression = fmt::format(R"(label_replace({}, {}, {}, "", ""))", expression, to_json(Value::text(name)),
                             to_json(Value::text(boost::algorithm::replace_all_copy(text, "$", "$$"))));
  }
  return expression;
}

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
  const Value templates =
      to_value(std::map<std::string, std::string>(rule_.labels.begin(), rule_.labels.end()));
  for (auto next = unknown.begin(); next != unknown.end();) {
    auto input = next;
    std::vector<Value> rules;
    for (; next != unknown.end() && rules.size() < most_rules_at_once; ++next) {
      rules.push_back(MapBuilder()
                          .add("expr", literal_result(next->first, next->second))
                          .add("labels", templates)
                          .take());
    }
    for (PromLabels& alert : manager_.alerts_of(std::move(rules))) {
      filled_in_.emplace(*input++, id_of(named(std::move(alert))));
    }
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

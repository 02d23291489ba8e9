#include "sim/drill/monitoring/rule_manager.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/prometheus_process.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/text.hpp"
#include "sim/files/to_value.hpp"

namespace fleetdrill {
namespace {

/// Reads `{a="1", b="2"} 3E+00, {} 1E+00`, whose strings are quoted as Go does.
class SampleReader {
 public:
  explicit SampleReader(std::string_view line) : line_(line), rest_(line) {}

  void append_to(std::vector<PromSample>& samples) {
    for (bool has_more = true; has_more; has_more = skip(", ")) {
      PromLabels labels = take_labels();
      samples.push_back({std::move(labels), take_number()});
    }
    require(rest_.empty());
  }

  PromLabels take_only_labels() {
    PromLabels labels = take_labels();
    require(rest_.empty());
    return labels;
  }

 private:
  void require(bool holds) const {
    if (!holds) {
      refuse_promtool_answer(line_);
    }
  }

  bool skip(std::string_view start) {
    const bool is_there = rest_.starts_with(start);
    rest_.remove_prefix(is_there ? start.size() : 0);
    return is_there;
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  PromLabels take_labels() {
    PromLabels labels;
    require(skip("{"));
    while (!skip("}")) {
      require(labels.empty() || skip(", "));
      const std::string name = rest_.starts_with('"') ? take_string() : std::string(take(rest_.find('=')));
      require(skip("="));
      labels[name] = take_string();
    }
    return labels;
  }

  double take_number() {
    require(skip(" "));
    const std::optional<double> number = sample_value_in(take(rest_.find(',')));
    require(number.has_value());
    return number.value_or(0);
  }

  std::string take_string() {
    std::string text;
    require(skip("\""));
    while (!skip("\"")) {
      require(!rest_.empty());
      if (skip("\\")) {
        append_escaped(text);
      } else {
        text += take(1);
      }
    }
    return text;
  }

  void append_escaped(std::string& text) {
    constexpr std::string_view letters = "abfnrtv\\\"";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\\"";
    if (!rest_.empty() && letters.find(rest_.front()) != std::string_view::npos) {
      text += meanings[letters.find(take(1))];
      return;
    }
    constexpr std::size_t longest = 8;
    const std::size_t size = skip("x") ? 2 : (skip("u") ? 4 : longest);
    require(size < longest || skip("U"));
    const std::string_view digits = take(size);
    std::uint32_t code = 0;
    require(std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end() &&
            digits.size() == size);
    const std::size_t start = text.size();
    append_character(text, code);
    require(find_invalid_utf8(std::string_view(text).substr(start)) == std::string_view::npos);
  }

  std::string_view line_;
  std::string_view rest_;
};

Value test_of(const RuleTrial& trial, std::int64_t every_ms) {
  const auto series_entry = [](const RuleTrial::Series& series) {
    return MapBuilder()
        .add("series", "{" + labels_text(series.labels) + "}")
        .add("values", series.values)
        .take();
  };
  const auto query_entry = [](const RuleTrial::Query& query) {
    return MapBuilder().add("expr", query.expression).add("eval_time", prom_duration(query.at_ms)).take();
  };
  Value queries = list_of(trial.queries, query_entry);
  // The only sample without labels. It proves that the trial was played to its end.
  queries.items().push_back(query_entry({"vector(1)"}));
  return MapBuilder()
      .add("interval", prom_duration(every_ms))
      .add("input_series", list_of(trial.series, series_entry))
      .add("promql_expr_test", std::move(queries))
      .take();
}

}  // namespace

void refuse_promtool_answer(std::string_view what) {
  throw EnvironmentError("promtool was not understood: " + quote(what));
}

std::string prom_duration(std::int64_t time_ms) { return fmt::format("{}ms", time_ms); }

std::vector<PromSample> samples_reported_in(std::string_view report) {
  constexpr std::string_view before_samples = "got: ";
  constexpr std::string_view before_alert = "Labels:";
  std::vector<PromSample> samples;
  for (const std::string_view padded : lines_of(report)) {
    const std::string_view line = trim_blanks(padded);
    if (line.starts_with(before_samples)) {
      SampleReader(line.substr(before_samples.size())).append_to(samples);
    } else if (line.starts_with(before_alert)) {
      samples.push_back({SampleReader(line.substr(before_alert.size())).take_only_labels(), 1});
    } else if (line.find(", err: ") != std::string_view::npos) {
      throw EnvironmentError("promtool could not evaluate a rule: " + last_words(line));
    }
  }
  return samples;
}

OutsideReply RuleManager::test(const std::vector<Value>& rules, std::int64_t every_ms,
                               const std::vector<Value>& tests) const {
  prepare_output_folder(folder_);
  const Value group = MapBuilder().add("name", "rules").add("rules", rules).take();
  write_file_atomically(folder_ / "rules.yml",
                        to_json(MapBuilder().add("groups", std::vector{group}).take()));
  write_file_atomically(folder_ / "tests.yml",
                        to_json(MapBuilder()
                                    .add("rule_files", std::vector<std::string>{"rules.yml"})
                                    .add("evaluation_interval", prom_duration(every_ms))
                                    .add("tests", tests)
                                    .take()));
  return call_outside_program(command_in(folder_, {"promtool", "test", "rules", "tests.yml"}), {});
}

std::vector<PromSample> RuleManager::play(Value rule, std::int64_t every_ms,
                                          const std::vector<RuleTrial>& trials) const {
  std::vector<Value> tests(trials.size());
  std::ranges::transform(trials, tests.begin(),
                         [&](const RuleTrial& trial) { return test_of(trial, every_ms); });
  const OutsideReply reply = test({std::move(rule)}, every_ms, tests);
  std::vector<PromSample> samples = samples_reported_in(reply.err + reply.out);
  if (std::erase_if(samples, [](const PromSample& sample) { return sample.labels.empty(); }) !=
      trials.size()) {
    throw EnvironmentError("promtool did not play the alerts to their end: " + last_words(reply.err));
  }
  return samples;
}

std::vector<PromLabels> RuleManager::alerts_of(std::vector<Value> rules) const {
  constexpr std::int64_t any_interval_ms = 1000;
  const auto name_of_rule = [](std::size_t index) { return fmt::format("Rule{}", index); };
  std::vector<Value> questions(rules.size());
  for (std::size_t index = 0; index < rules.size(); ++index) {
    rules[index].set("alert", Value::text(name_of_rule(index)));
    questions[index] = MapBuilder().add("alertname", name_of_rule(index)).take();
  }
  const OutsideReply reply = test(rules, any_interval_ms,
                                  {MapBuilder()
                                       .add("interval", prom_duration(any_interval_ms))
                                       .add("alert_rule_test", questions)
                                       .take()});
  std::map<std::string, PromLabels> by_name;
  for (PromSample& alert : samples_reported_in(reply.err + reply.out)) {
    const std::string name = alert.labels["alertname"];
    by_name[name] = std::move(alert.labels);
  }
  std::vector<PromLabels> alerts(rules.size());
  for (std::size_t index = 0; index < rules.size(); ++index) {
    alerts[index] = std::move(by_name[name_of_rule(index)]);
    if (alerts[index].empty()) {
      throw EnvironmentError("promtool did not fill in the labels of an alert: " + last_words(reply.err));
    }
  }
  return alerts;
}

}  // namespace fleetdrill

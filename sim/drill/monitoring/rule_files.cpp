#include "sim/drill/monitoring/rule_files.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/prometheus_process.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"
#include "sim/studies/outside_program.hpp"
#include "sim/studies/signal_watch.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_rule_file_bytes = 8'000'000;
constexpr std::size_t most_rules = 5000;

/// The copy is plain UTF-8, and a file even if the original is a pipe.
void copy_and_check(const fs::path& file, const fs::path& copy, const SignalWatch& signals) {
  const std::string text = read_text_file(file, largest_rule_file_bytes);
  write_file_atomically(copy, text);
  const OutsideReply reply = call_outside_program({"promtool", "check", "rules", copy.string()}, {});
  signals.throw_if_signalled();
  if (reply.succeeded) {
    return;
  }
  std::string complaint = reply.err;
  if (complaint.find("FAILED") == std::string::npos) {
    throw EnvironmentError("promtool could not check the rules: " + last_words(complaint));
  }
  boost::algorithm::replace_all(complaint, "FAILED:", "");
  boost::algorithm::replace_all(complaint, copy.string() + ": ", "");
  const bool is_resource = text.find("kind: PrometheusRule") != std::string::npos;
  throw InputError(fmt::format(
      "{}: Prometheus refuses it: {}{}", file.string(), last_words(complaint),
      is_resource ? ". It is a Kubernetes resource, whose rules are what stands under 'spec'" : ""));
}

const Value& field_of(const Value& map, std::string_view key) {
  static const Value absent;
  const Value* found = map.find(key);
  return found != nullptr ? *found : absent;
}

std::int64_t ms_in(const Value& map, std::string_view key) {
  return std::llround(field_of(map, key).as_number() * 1000);
}

PromRule rule_in(const Value& entry, const Value& group, const fs::path& file) {
  PromRule rule{.file = file.string(),
                .name = field_of(entry, "name").as_text(),
                .is_alert = field_of(entry, "type").as_text() == "alerting",
                .expression = field_of(entry, "query").as_text(),
                .every_ms = ms_in(group, "interval"),
                .for_ms = ms_in(entry, "duration"),
                .keep_firing_ms = ms_in(entry, "keepFiringFor"),
                .limit = static_cast<std::size_t>(std::max(0.0, field_of(group, "limit").as_number()))};
  const Value& labels = field_of(entry, "labels");
  for (const std::string& name : labels.keys()) {
    rule.labels[name] = labels.find(name)->as_text();
  }
  rule.selectors = selectors_in(rule.expression);
  return rule;
}

bool is_read_by(const PromRule& source, const SeriesSelector& selector) {
  if (source.is_alert) {
    return selector.name == "ALERTS" && (selector.alert.empty() || selector.alert == source.name);
  }
  return selector.name == source.name || selector.name.empty();
}

void link_inputs(std::vector<PromRule>& rules) {
  for (PromRule& rule : rules) {
    for (const SeriesSelector& selector : rule.selectors) {
      if (selector.name.empty()) {
        rule.reads.set();
      } else if (const std::optional<Exported> metric = exported_named(selector.name)) {
        rule.reads.set(static_cast<std::size_t>(*metric));
      }
      for (std::size_t other = 0; other < rules.size(); ++other) {
        if (is_read_by(rules[other], selector)) {
          rule.inputs.insert(other);
        }
      }
    }
    rule.is_needed = rule.is_alert;
  }
}

void follow_chains(std::vector<PromRule>& rules) {
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (PromRule& rule : rules) {
      for (const std::size_t position : rule.inputs) {
        PromRule& input = rules[position];
        has_grown = has_grown || (input.reads & ~rule.reads).any() || (rule.is_needed && !input.is_needed);
        rule.reads |= input.reads;
        input.is_needed = input.is_needed || rule.is_needed;
      }
    }
  }
}

/// Nothing if the series is exported or recorded.
std::string why_absent(const SeriesSelector& selector, const std::vector<PromRule>& rules,
                       const ExportPlan& plan) {
  const std::optional<Exported> metric = exported_named(selector.name);
  if (selector.name.empty() || (metric && plan.metrics[static_cast<std::size_t>(*metric)]) ||
      std::ranges::any_of(rules, [&](const PromRule& rule) { return is_read_by(rule, selector); })) {
    return "";
  }
  if (selector.name == "ALERTS") {
    return "no alert is called " + quote(selector.alert);
  }
  if (metric) {
    return spec_of(*metric).is_on_by_default
               ? "drill.export.metrics leaves it out"
               : "dcgm-exporter has it off by default. If yours has it on, add it to drill.export.enable";
  }
  const std::string advice = suggest(selector.name, names_of(exported_metrics()));
  return "it is not simulated, and no rule records it" +
         (advice.starts_with("Did you mean") ? ". " + advice : "");
}

}  // namespace

bool is_template(std::string_view label) { return label.find("{{") != std::string_view::npos; }

bool is_template_of_value(std::string_view label) {
  return is_template(label) &&
         (label.find("$value") != std::string_view::npos || label.find(".Value") != std::string_view::npos);
}

std::string PromRule::title() const {
  return fmt::format("{}: the {} {}", file, is_alert ? "alert" : "recording rule", quote(name));
}

std::vector<PromRule> read_rule_files(const std::vector<fs::path>& files, double every_s,
                                      const fs::path& scratch, const SignalWatch& signals) {
  const auto name_of_copy = [](std::size_t index) { return fmt::format("rules-{}.yml", index); };
  prepare_output_folder(scratch);
  std::string config = prometheus_config(every_s) + "rule_files:\n";
  for (std::size_t index = 0; index < files.size(); ++index) {
    copy_and_check(files[index], scratch / name_of_copy(index), signals);
    config += fmt::format("  - {}\n", name_of_copy(index));
  }
  const PrometheusProcess reader(scratch, config, signals);
  const Value answer = PrometheusClient(reader.port()).get("/api/v1/rules");
  std::vector<PromRule> rules;
  for (std::size_t index = 0; index < files.size(); ++index) {
    for (const Value& group : field_of(answer, "groups").items()) {
      if (fs::path(field_of(group, "file").as_text()).filename() == name_of_copy(index)) {
        std::ranges::transform(field_of(group, "rules").items(), std::back_inserter(rules),
                               [&](const Value& entry) { return rule_in(entry, group, files[index]); });
      }
    }
  }
  if (std::ranges::none_of(rules, &PromRule::is_alert)) {
    throw InputError(fmt::format("{}: there is no alerting rule{}", files.back().string(),
                                 files.size() > 1 ? " here or in the other files" : ""));
  }
  if (rules.size() > most_rules) {
    throw InputError(fmt::format("--rules: there are {} rules; the limit is {}", rules.size(), most_rules));
  }
  link_inputs(rules);
  follow_chains(rules);
  return rules;
}

std::vector<std::string> warnings_on_rules(const std::vector<PromRule>& rules, const ExportPlan& plan) {
  std::vector<std::string> warnings;
  for (const PromRule& rule : rules) {
    std::set<std::string> told;
    for (const SeriesSelector& selector : rule.selectors) {
      if (const std::string why = why_absent(selector, rules, plan);
          !why.empty() && told.insert(selector.name).second) {
        warnings.push_back(
            fmt::format("{} reads {}, which is not exported: {}", rule.title(), selector.name, why));
      }
    }
    for (const auto& [name, value] : rule.labels) {
      if (rule.is_alert && is_template_of_value(value)) {
        warnings.push_back(fmt::format(
            "{} has the value in its label {}. Each new text there makes a new alert and starts 'for' again",
            rule.title(), quote(name)));
      }
    }
  }
  return warnings;
}

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/drill/export_plan.hpp"
#include "sim/drill/monitoring/promql_selectors.hpp"
#include "sim/drill/monitoring/telemetry_archive.hpp"

namespace fleetdrill {

class SignalWatch;

/// An alerting or recording rule, as Prometheus has read it.
struct PromRule {
  /// As the user named it.
  std::string file;
  std::string name;
  bool is_alert = false;
  std::string expression;
  PromLabels labels;
  std::int64_t every_ms = 0;
  std::int64_t for_ms = 0;
  std::int64_t keep_firing_ms = 0;
  /// The most series that an evaluation may give, or 0.
  std::size_t limit = 0;

  std::vector<SeriesSelector> selectors;
  /// The positions of the rules whose results it reads.
  std::set<std::size_t> inputs;
  /// What it reads of all that can be exported, by itself or through those rules.
  ExportedSet reads;
  /// False for a recording rule that no alert depends on.
  bool is_needed = false;

  /// For messages: "rules.yml: the alert 'GpuHot'".
  [[nodiscard]] std::string title() const;
};

/// Whether the text of an alert's label is a template, and one that reads the result's value.
bool is_template(std::string_view label);
bool is_template_of_value(std::string_view label);

/// Has Prometheus check and read the files, in `scratch`. Throws InputError with Prometheus's complaint.
std::vector<PromRule> read_rule_files(const std::vector<std::filesystem::path>& files, double every_s,
                                      const std::filesystem::path& scratch, const SignalWatch& signals);

/// What is plain before any run: rules that read what is not exported, and labels that defeat `for`.
std::vector<std::string> warnings_on_rules(const std::vector<PromRule>& rules, const ExportPlan& plan);

}  // namespace fleetdrill

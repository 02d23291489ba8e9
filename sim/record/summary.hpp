#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/fields.hpp"
#include "sim/record/record.hpp"

namespace fleetdrill {

struct DeclaredMetric;

inline constexpr std::string_view summary_file_name = "summary.json";

/// What a command with many runs, or none, keeps for its report in place of a record.
struct CommandSummary {
  std::string title;
  /// What it prints under `--json`, and for people.
  Value results;
  std::string text;
  /// Those to chart, the foremost first.
  std::vector<DeclaredMetric> metrics;
  Findings findings;
};

/// Of `provenance` it takes only the program and the command.
Value summary_to_value(const Provenance& provenance, const CommandSummary& summary);

/// Call before the work starts. Throws EnvironmentError if the folder cannot take a summary, or if that would
/// replace a file that is none.
void prepare_summary_folder(const std::filesystem::path& folder);

void write_summary(const std::filesystem::path& folder, const Value& summary);

/// Throws InputError if it is damaged or from a later version.
Value read_summary(const std::filesystem::path& folder);

}  // namespace fleetdrill

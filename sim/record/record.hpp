#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/value.hpp"
#include "sim/record/policy_runs.hpp"

namespace fleetdrill {

struct Scenario;

// A record is one file, so that replacing it is one rename and no reader can see parts of two.
// docs/records.md describes it.

constexpr std::string_view record_file_name = "record.json";
/// Raised only by a change that an older reader would misread. New keys are no such change.
constexpr int record_format_version = 1;

/// How a record came about: enough to make it again.
struct Provenance {
  std::string program_version;
  std::string command;
  /// As typed, from the command's name on.
  std::vector<std::string> arguments;
  std::filesystem::path working_folder;
  std::filesystem::path scenario_file;
  /// What paths in the scenario are relative to.
  std::filesystem::path scenario_folder;
  /// With the command line's changes.
  Value scenario_as_given;
};

/// `results` is what the command prints under `--json`.
Value make_record(const Provenance& provenance, const Scenario& scenario,
                  const std::vector<PolicyRuns>& policies, Value results);

/// Call before the work starts. Throws EnvironmentError if the folder cannot take a record, or if that would
/// replace a file that is no record.
void prepare_record_folder(const std::filesystem::path& folder);

void write_record(const std::filesystem::path& folder, const Value& record);

/// Throws InputError if there is no record, or it is damaged or from a later version.
Value read_record(const std::filesystem::path& folder);

}  // namespace fleetdrill

#include "sim/calibration/fit.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/fit_text.hpp"
#include "cli/report_files.hpp"
#include "cli/terminal.hpp"
#include "cli/version.hpp"
#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/calibration/fit_summary.hpp"
#include "sim/calibration/reading.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/shell_word.hpp"
#include "sim/files/text.hpp"
#include "sim/files/to_value.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

const Hint& add_hint(Options& options, std::string_view flag, const std::string& text) {
  const Hint hint = parse_hint(flag, text);
  if (std::ranges::any_of(options.fit.hints,
                          [&](const Hint& other) { return other.flag == flag && other.file == hint.file; })) {
    throw InputError("it is given more than once; write FILE=VALUE for a single file");
  }
  return options.fit.hints.emplace_back(hint);
}

void add_choice(Options& options, std::string_view flag, const std::string& text,
                const std::vector<std::string>& choices) {
  const std::string& value = add_hint(options, flag, text).value;
  if (std::ranges::count(choices, value) == 0) {
    throw InputError(fmt::format("{} is unknown. {}", quote(value), suggest(value, choices)));
  }
}

void add_count(Options& options, std::string_view flag, const std::string& text) {
  constexpr double most = 1e6;
  const std::string& value = add_hint(options, flag, text).value;
  const double count = parse_number(value).value_or(0);
  if (!std::ranges::all_of(value, is_digit) || count < 1 || count > most) {
    throw InputError(fmt::format("{} is not a whole number from 1 to {}", quote(value), most));
  }
}

void add_only(Options& options, const std::string& text) {
  const std::vector<std::string> names = names_of(profile_params());
  if (std::ranges::none_of(names, [&](const std::string& name) { return name.starts_with(text); })) {
    throw InputError(
        fmt::format("no parameter's name starts with {}. {}", quote(text), suggest(text, names)));
  }
  options.fit.only.push_back(text);
}

std::vector<Option> fit_options() {
  using Text = const std::string&;
  return {
      {"--node", "PRESET", "What was measured: a preset, or a scenario's 'node' as JSON",
       [](Options& options, Text text) { options.fit.node = text; }},
      {"--out", "PROFILE", "The profile to write", [](Options& options, Text text) { options.out = text; }},
      no_report_option,
      {"--start", "PROFILE", "Where the numbers start: a profile, or 'assumed' (default: the preset's)",
       [](Options& options, Text text) { options.fit.start = text; }},
      {"--only", "NAME", "Move only the parameters whose name starts so (repeatable)", add_only, true},
      {"--check", "FILE", "Measurements to predict but leave out of the fit (repeatable)",
       [](Options& options, Text text) { options.fit.checked_files.push_back(text); }, true},
      {"--leave-out", "[FILE=]MODEL", "A model of a table of inference times, to predict but not to fit",
       [](Options& options, Text text) { add_hint(options, "--leave-out", text); }, true},
      {"--op", "[FILE=]OP", "The collective of a log that does not name it, such as all_gather",
       [](Options& options, Text text) { add_choice(options, "--op", text, collective_op_names()); }, true},
      {"--nodes", "[FILE=]N", "The nodes of a test that does not list its ranks",
       [](Options& options, Text text) { add_count(options, "--nodes", text); }, true},
      {"--gpus", "[FILE=]N", "All the GPUs of such a test, where its columns do not tell",
       [](Options& options, Text text) { add_count(options, "--gpus", text); }, true},
      {"--precision", "[FILE=]bf16|fp8", "The precision of a table that has no column for it",
       [](Options& options, Text text) { add_choice(options, "--precision", text, precision_names()); },
       true},
      {"--stack", "[FILE=]NAME", "The training software of step times that do not name it (default: nemo)",
       [](Options& options, Text text) { add_choice(options, "--stack", text, stack_names()); }, true},
      {"--residuals", "", "List every point, not only the worst",
       [](Options& options, Text) { options.all_residuals = true; }},
      json_option,
  };
}

/// With paths from the working folder, and without what changes only the report.
std::string recorded_command(const Options& options) {
  std::string command = "fleetdrill fit";
  const auto add = [&](std::string_view flag, const std::string& word) {
    command += fmt::format("{} {}", flag, as_shell_word(word));
  };
  for (const std::string& file : options.operands) {
    add("", relative_name(file));
  }
  add(" --node", options.fit.node);
  if (!options.fit.start.empty()) {
    add(" --start", relative_name(options.fit.start));
  }
  for (const std::string& file : options.fit.checked_files) {
    add(" --check", relative_name(file));
  }
  for (const std::string& name : options.fit.only) {
    add(" --only", name);
  }
  for (const Hint& hint : options.fit.hints) {
    add(" " + hint.flag, hint.file.empty() ? hint.value : relative_name(hint.file) + "=" + hint.value);
  }
  add(" --out", relative_name(options.out.value_or("").string()));
  return command;
}

void check_destination(const fs::path& out, const FitRequest& request) {
  std::error_code ignored;
  if (!out.has_filename() || fs::is_directory(out, ignored)) {
    throw InputError(fmt::format("--out: {} is not the name of a file", quote(out.string())));
  }
  for (const auto* files : {&request.files, &request.checked_files}) {
    if (std::ranges::any_of(*files,
                            [&](const std::string& file) { return fs::equivalent(file, out, ignored); })) {
      throw InputError(fmt::format("--out: {} holds measurements, which would be lost", quote(out.string())));
    }
  }
}

ExitCode fit(const Options& options) {
  if (options.fit.node.empty() || !options.out) {
    throw InputError(fmt::format("{} is missing, as in: {}", options.out ? "--node" : "--out",
                                 fit_command().examples.front()));
  }
  const fs::path& out = *options.out;
  FitRequest request = options.fit;
  request.files = options.operands;
  request.command = recorded_command(options);
  check_destination(out, request);
  const Fit result = fit_profile(request);
  for (const std::string& warning : result.warnings) {
    tell("warning", warning);
  }
  for (const std::string& note : result.notes) {
    tell("note", note);
  }
  prepare_output_folder(out.has_parent_path() ? out.parent_path() : ".");
  write_file_atomically(out, to_json(profile_to_value(result.profile)) + "\n");
  tell("profile", out.string());
  if (options.writes_report) {
    const CommandSummary summary{.title = "The profile " + out.filename().string(),
                                 .results = fit_to_value(result, std::numeric_limits<std::size_t>::max()),
                                 .findings = {.warnings = result.warnings, .notes = result.notes}};
    write_summary_report(fs::path(out).replace_extension(".report.html"),
                         summary_to_value(command_provenance(options), summary));
  }
  const std::size_t most_residuals = options.all_residuals ? std::numeric_limits<std::size_t>::max() : 2;
  if (options.json) {
    Value report = fit_to_value(result, most_residuals);
    report.set("version", to_value(output_format_version));
    print(to_json(report) + "\n");
  } else {
    print(fit_text(result, most_residuals));
  }
  return ExitCode::Done;
}

}  // namespace

Command fit_command() {
  return {
      .name = "fit",
      .summary = "Fit a hardware profile to measurements, for a node's \"profile\"",
      .options = fit_options(),
      .examples = {"fleetdrill fit nccl.log node7.json steps.csv --node h100 --out ours.json",
                   "fleetdrill fit pasted.txt --op all_gather --nodes 2 --node h200 --out ours.json"},
      .execute = fit,
      .operand = "FILE...",
      .operand_help = "Output of fleetdrill-calibrate, nccl-tests, nvbandwidth or SuperBench, or a CSV table",
      .most_operands = std::numeric_limits<std::size_t>::max()};
}

}  // namespace fleetdrill

#include "cli/check_options.hpp"

#include <set>
#include <system_error>

#include <fmt/format.h>

#include "cli/controller_options.hpp"
#include "models/core/errors.hpp"
#include "sim/files/document.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

template <std::optional<fs::path> CheckRequest::*File>
void apply_file(Options& options, const std::string& text) {
  options.check.*File = read_file_name(text);
}

void apply_tolerance(Options& options, const std::string& text) {
  // A bare 2 could be meant as 2% or as 200%.
  if (!text.ends_with('%')) {
    throw InputError(fmt::format("{} is not a percentage, such as 2%", quote(text)));
  }
  options.check.tolerance = parse_quantity(text, Dimension::Share);
}

/// Null for anything that is not there, or is neither JSON nor a YAML file.
Value json_in(const fs::path& file) {
  std::error_code ignored;
  try {
    const auto read = has_document_ending(file) ? read_document : read_json_file;
    return fs::is_regular_file(file, ignored) ? read(file) : Value::null();
  } catch (const InputError&) {
    return Value::null();
  }
}

/// `check --junit a.json b.json` is one forgotten word away from overwriting a scenario.
void prepare_output(std::string_view option, const std::optional<fs::path>& file, std::set<fs::path>& taken) {
  std::error_code ignored;
  if (!file || fs::is_other(*file, ignored)) {
    return;
  }
  const Value present = json_in(*file);
  if (present.is(Value::Kind::Map) && !(option == "--record" && is_gate_baseline(present))) {
    throw InputError(
        fmt::format("{}: {} holds JSON or YAML that is not this option's, and would be overwritten", option,
                    file->string()));
  }
  if (!taken.insert(fs::weakly_canonical(fs::absolute(*file), ignored)).second) {
    throw InputError(fmt::format("{}: {} is named twice, and would be overwritten", option, file->string()));
  }
  prepare_output_folder(file->has_parent_path() ? file->parent_path() : ".");
}

/// As the user would have typed it.
std::string override_text(const Override& change) {
  const std::string& text = change.value.as_text();
  const bool plain = change.value.is(Value::Kind::Text) && !text.empty() &&
                     text.find_first_of(std::string_view("\"[{\0", 4)) == std::string::npos &&
                     parse_override(text, "--set").as_text() == text;
  return fmt::format("{}={}", change.path, plain ? text : to_json(change.value, JsonLayout::OneLine));
}

std::vector<std::string> replay_arguments(const Options& options) {
  std::vector<std::string> arguments;
  for (const Override& change : options.overrides) {
    if (change.path != "seed") {
      arguments.insert(arguments.end(), {"--set", override_text(change)});
    }
  }
  if (options.fidelity != Options().fidelity) {
    arguments.insert(arguments.end(), {"--fidelity", std::string(fidelity_name(options.fidelity))});
  }
  if (options.network != Options().network) {
    arguments.insert(arguments.end(), {"--network", std::string(network_name(options.network))});
  }
  return arguments;
}

}  // namespace

std::vector<Option> check_options() {
  Option fixed_seeds = seeds_option;
  fixed_seeds.help = "Play exactly this many seeds (default: from 5, until decided; 40 for --record)";
  Option policies = policy_option;
  policies.help = "Judge only this policy (repeatable)";
  policies.repeats = true;
  return {
      {"--against", "FILE", "Also fail if a metric is worse than in this baseline",
       apply_file<&CheckRequest::against>},
      {"--tolerance", "PERCENT", "How much worse than the baseline a mean may be (default: 1%)",
       apply_tolerance},
      {"--record", "FILE", "Store every metric, seed by seed, as a baseline",
       apply_file<&CheckRequest::record>},
      {"--junit", "FILE", "Write JUnit XML", apply_file<&CheckRequest::junit>},
      {"--markdown", "FILE", "Write a summary for a pull request", apply_file<&CheckRequest::markdown>},
      fixed_seeds,
      max_seeds_option,
      policies,
      set_option,
      seed_option,
      json_option,
      jobs_option,
      fidelity_option,
      network_option,
  };
}

void prepare_check(const Options& options) {
  const CheckRequest& request = options.check;
  prepare_controller(options);
  if (request.tolerance && !request.against) {
    throw InputError("--tolerance has no effect without --against");
  }
  if (options.seeds && options.max_seeds) {
    throw InputError("--max-seeds has no effect with --seeds, which fixes the count");
  }
  std::error_code ignored;
  std::set<fs::path> taken;
  for (const std::string& operand : options.operands) {
    taken.insert(fs::weakly_canonical(fs::absolute(operand, ignored), ignored));
  }
  prepare_output("--record", request.record, taken);
  prepare_output("--junit", request.junit, taken);
  prepare_output("--markdown", request.markdown, taken);
}

ScenarioCheckOptions scenario_check_options(const Options& options, const fs::path& file,
                                            const Scenario& scenario, const Progress& progress) {
  return {.judge = {.first_run = {.seed = scenario.seed, .fidelity = options.fidelity},
                    .seeds = options.seeds,
                    .most_seeds = options.max_seeds.value_or(default_most_seeds),
                    .policies = policies_with_controller(options),
                    .network = options.network,
                    .batch = batch_options(options, progress)},
          .replay = {file.string(), replay_arguments(options), controller_arguments(options, scenario)},
          .tolerance = options.check.tolerance.value_or(default_shift_tolerance),
          .record = options.check.record.has_value()};
}

}  // namespace fleetdrill

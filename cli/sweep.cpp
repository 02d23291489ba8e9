#include "sim/studies/sweep.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/executor_options.hpp"
#include "cli/opened_grid.hpp"
#include "cli/opened_scenario.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report_files.hpp"
#include "cli/sweep_text.hpp"
#include "cli/terminal.hpp"
#include "cli/version.hpp"
#include "models/core/errors.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view results_name = "results.csv";
constexpr std::size_t most_told = 10;

void prepare_sweep_folder(const fs::path& folder) {
  prepare_summary_folder(folder);
  if (fs::exists(folder / results_name) && !fs::exists(folder / result_store_name)) {
    throw EnvironmentError(
        fmt::format("cannot write {}: it exists, and without {} it may not be a sweep's; move it, or choose "
                    "another folder",
                    (folder / results_name).string(), result_store_name));
  }
}

SweepFailures play_missing_runs(const SweepPlan& plan, ResultStore& store, BatchOptions batch) {
  const std::vector<std::size_t> missing = missing_sweep_runs(plan, store);
  if (missing.size() < plan.runs()) {
    tell("note", fmt::format("{} of {} to play; the others are stored or repeat one", missing.size(),
                             counted(plan.runs(), "run")));
  }
  try {
    ProgressBar bar;
    batch.progress = [&bar](std::size_t done, std::size_t total) { bar.show(done, total); };
    return play_sweep_runs(plan, missing, store, batch);
  } catch (const std::exception&) {
    tell("note",
         fmt::format("{} was not written. Finished runs are stored, and the same command goes on from "
                     "there",
                     results_name));
    throw;
  }
}

std::vector<std::string> run_notes(const SweepResults& results) {
  std::vector<std::string> notes;
  notes.reserve(results.notes.size());
  for (const auto& [note, runs] : results.notes) {
    notes.push_back(fmt::format("in {}: {}", counted(runs, "run"), note));
  }
  return notes;
}

ExitCode tell_failures(const SweepPlan& plan, const std::vector<FailedSweepRun>& failed) {
  if (failed.empty()) {
    return ExitCode::Done;
  }
  for (std::size_t index = 0; index < std::min(failed.size(), most_told); ++index) {
    const std::string point = plan.grid->label(plan.cell_of(failed[index].run).point);
    tell("error", (point.empty() ? "" : fmt::format("at {}: ", point)) + failed[index].failure.cause);
  }
  tell("error", fmt::format("{} of {} failed, and their rows have no metrics. --json lists them; the same "
                            "command tries them again",
                            failed.size(), counted(plan.runs(), "run")));
  const bool all_bad_input =
      std::ranges::all_of(failed, [](const FailedSweepRun& one) { return one.failure.bad_input; });
  return all_bad_input ? ExitCode::BadInput : ExitCode::Broken;
}

std::string sweep_json(const Options& options, const SweepPlan& plan, const SweepResults& results) {
  Value summary = sweep_to_value(plan, results);
  summary.set("version", to_value(output_format_version));
  summary.set("fidelity", to_value(fidelity_name(options.fidelity)));
  summary.set("network", to_value(network_name(options.network)));
  return to_json(summary) + "\n";
}

CommandSummary summarise(const std::string& heading, const SweepPlan& plan, const SweepResults& results) {
  CommandSummary summary{
      .title = heading, .results = sweep_to_value(plan, results), .findings = plan.findings};
  for (const std::string& name : plan.leading_metrics) {
    summary.metrics.push_back({name.substr(0, name.find('.')), name, plan.metrics.at(name)});
  }
  std::ranges::move(run_notes(results), std::back_inserter(summary.findings.notes));
  return summary;
}

ExitCode sweep(const Options& options) {
  if (!options.out) {
    throw InputError("--out DIR is missing; a sweep stores its runs and results.csv there");
  }
  const BatchOptions batch = batch_options(options);
  const ScenarioGrid grid = open_grid(options);
  const SweepPlan plan = plan_sweep(grid, {.policies = options.policies,
                                           .seeds = options.seeds.value_or(default_seeds),
                                           .fidelity = options.fidelity,
                                           .network = options.network});
  tell_findings(plan.findings);
  prepare_sweep_folder(*options.out);
  ResultStore store(*options.out);
  const SweepFailures failures = play_missing_runs(plan, store, batch);
  const SweepResults results = collect_sweep_results(plan, store, failures);
  write_file_atomically(*options.out / results_name, results.csv);
  tell_findings({.notes = run_notes(results)});
  tell("results", (*options.out / results_name).string());
  const std::string heading =
      plan.title.empty() ? fs::path(options.operands.front()).filename().string() : plan.title;
  store_summary(options, summarise(heading, plan, results));
  print(options.json ? sweep_json(options, plan, results) : sweep_text(heading, plan, results));
  return tell_failures(plan, results.failed);
}

}  // namespace

Command sweep_command() {
  Option policies_option = policy_option;
  policies_option.help = "Play only this policy (repeatable; default: all)";
  policies_option.repeats = true;
  Option folder_option = out_option;
  folder_option.help = "Where results.csv goes. Runs that are stored there are not played again";
  Option summary_option = json_option;
  summary_option.help = "Print the summary as one JSON object";
  return {.name = "sweep",
          .summary = "Play a grid of changes to the scenario, into a CSV file",
          .options = with_executor_options({vary_option, folder_option, no_report_option, seeds_option,
                                            policies_option, set_option, seed_option, summary_option,
                                            jobs_option, fidelity_option, network_option}),
          .examples =
              {"fleetdrill sweep scenarios/demo.json --vary duration=1d,2d --out grid",
               "fleetdrill sweep scenarios/demo.json --vary 'workloads.llm.checkpoint.every=5min..80min*2' "
               "--out grid"},
          .execute = sweep};
}

}  // namespace fleetdrill

// Each target calls a reader as the program does. Where it can, it also checks what the reader gave.
#include <algorithm>
#include <cmath>

#include "cli/command_line.hpp"
#include "kernels/host/errors.hpp"
#include "kernels/host/options.hpp"
#include "models/core/errors.hpp"
#include "models/core/units.hpp"
#include "models/network/standalone_engine.hpp"
#include "models/topology/name_pattern.hpp"
#include "sim/calibration/readers.hpp"
#include "sim/calibration/stage.hpp"
#include "sim/controller/controlled_policy.hpp"
#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/promql_selectors.hpp"
#include "sim/drill/monitoring/rule_manager.hpp"
#include "sim/files/document.hpp"
#include "sim/files/entry_log.hpp"
#include "sim/files/fault_trace.hpp"
#include "sim/files/job_trace_csv.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/model_config.hpp"
#include "sim/files/request_trace_csv.hpp"
#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"
#include "sim/files/yaml_reader.hpp"
#include "sim/gate/baseline.hpp"
#include "sim/interop/import_kind.hpp"
#include "sim/interop/slurm_topology.hpp"
#include "sim/profiles/profile_loader.hpp"
#include "sim/record/record.hpp"
#include "sim/record/run_value.hpp"
#include "sim/record/summary.hpp"
#include "sim/run/simulation.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/studies/grid_axis.hpp"
#include "sim/studies/slurm_array.hpp"
#include "sim/studies/work_order.hpp"
#include "tests/fuzz/fuzz_target.hpp"
#include "tests/support/places.hpp"
#include "viz/report/perfetto_trace.hpp"
#include "viz/report/report.hpp"

#ifdef FLEETDRILL_HAS_VIEWER
#include "viz/viewer/program/view_options.hpp"
#endif

namespace fleetdrill {
namespace {

constexpr const char* sample_scenario = "tests/samples/0.1.0/scenario.json";
constexpr const char* sample_recording = "tests/samples/0.1.0/recording/scenario.seed1.jsonl";
constexpr const char* sample_subnet = "examples/first-drill/ibnetdiscover.txt";

/// For a step on the program's own output, where a refusal is a bug too.
template <typename Step>
auto never_refused(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    broken_invariant(std::string("the program reads what it wrote: ") + error.what());
  }
}

void require_round_trip(const Value& value) {
  const std::string written = to_json(value);
  ensure(to_json(never_refused([&] { return parse_stored_json(written, "written"); })) == written,
         "a tree reads back as it was written");
}

Scenario example_scenario(const char* file) {
  return never_refused([&] { return read_scenario(read_document(in_source(file)), {}); });
}

NodeProfile preset_h100() {
  Findings findings;
  const Value preset = Value::text("h100");
  NodeProfile node = read_node_profile(Input(preset, "node", findings), Physics::Calibrated);
  apply_built_in_profile(node);
  return node;
}

void fuzz_text(const FuzzInput& input) {
  const auto require_plain = [](const std::string& text) {
    ensure(find_invalid_utf8(text) == std::string::npos && text.find('\r') == std::string::npos &&
               text.find('\0') == std::string::npos,
           "decoded text is UTF-8 with plain line ends");
    ensure(find_invalid_utf8(quote(trim_blanks(text))) == std::string::npos, "no character is cut in two");
  };
  require_plain(read_log_file(input.file(), largest_input_bytes));
  require_plain(input.text());
}

void fuzz_json(const FuzzInput& input) { require_round_trip(parse_json(input.text(), "input")); }

void fuzz_yaml(const FuzzInput& input) { require_round_trip(parse_yaml(input.text(), "input")); }

void fuzz_quantities(const FuzzInput& input) {
  using enum Dimension;
  for (const std::string& text : input.arguments()) {
    std::vector<std::pair<double, Dimension>> readings;
    for (const Dimension dimension : {Time, Size, Bandwidth, Frequency, Share}) {
      try {
        readings.emplace_back(parse_quantity(text, dimension), dimension);
      } catch (const InputError&) {
        if (dimension == Share && readings.empty()) {
          throw;
        }
      }
    }
    for (const auto& reading : readings) {
      const std::string exact = exact_quantity(reading.first, reading.second);
      ensure(std::isfinite(reading.first) && !format_quantity(reading.first, reading.second).empty() &&
                 never_refused([&] { return parse_quantity(exact, reading.second); }) == reading.first,
             "a quantity is finite, and reads back exactly");
    }
  }
}

/// The first line is a pattern, and the others are names.
void fuzz_name_pattern(const FuzzInput& input) {
  const std::vector<std::string> lines = input.arguments();
  const NamePattern pattern(lines.empty() ? "" : lines.front());
  for (const std::string& line : lines) {
    // A fleet has no longer names.
    const std::string name = line.substr(0, 253);
    const bool matches = pattern.matches(name);
    ensure(!pattern.is_literal() || matches == (name == lines.front()), "a literal matches only itself");
  }
}

void fuzz_host_ranges(const FuzzInput& input) {
  constexpr std::size_t most = 1000;
  ensure(expand_slurm_names(input.text(), most).size() <= most, "a list of hosts keeps to its limit");
}

void fuzz_command_line(const FuzzInput& input) {
  static const std::vector<Command> commands = all_commands();
  parse_command_line(commands, input.arguments());
}

void fuzz_calibrate_options(const FuzzInput& input) {
  try {
    for (const kernels::TimedPart& part : kernels::parse_options(input.arguments()).schedule) {
      ensure(std::isfinite(part.seconds) && part.seconds >= 0, "each part has a time");
    }
  } catch (const kernels::UsageError& error) {
    throw InputError(error.what());
  }
}

#ifdef FLEETDRILL_HAS_VIEWER
/// The flags act on the sample record, whichever folder they name.
void fuzz_view_options(const FuzzInput& input) {
  static const auto study = std::make_shared<const Study>(
      never_refused([] { return read_study(in_source("tests/samples/0.1.0/compare")); }));
  const ViewOptions options = read_view_options(input.arguments());
  ensure(!options.scale || *options.scale > 0, "a scale is a number above 0");
  ViewerState state(study, dark_theme(), {});
  apply_first_view(options, state);
  const AxisRange window_s = state.playhead.window_s();
  ensure(0 <= window_s.low && window_s.low < window_s.high && 0 <= state.playhead.time_s() &&
             state.playhead.time_s() <= state.playhead.duration_s(),
         "the cursor is inside the run, and some time is shown");
  require_round_trip(state.status());
}
#endif

/// Reading a device or a pipe could block, so no text may lead out of the scratch folder.
void refuse_outside_paths(const Value& value) {
  if (value.as_text().starts_with('/') || value.as_text().find("..") != std::string::npos) {
    throw InputError("it may name a file outside the scratch folder");
  }
  std::ranges::for_each(value.items(), refuse_outside_paths);
}

void read_fuzzed_scenario(const Value& root, const FuzzInput& input) {
  refuse_outside_paths(root);
  for (const Variant& variant : read_scenario(root, input.folder()).variants) {
    require_round_trip(variant.resolved);
  }
}

void fuzz_scenario(const FuzzInput& input) { read_fuzzed_scenario(read_document(input.file()), input); }

/// Each line follows a `--set`.
void fuzz_set(const FuzzInput& input) {
  static const Value sample = read_document(in_source(sample_scenario));
  static const std::vector<Command> commands = {run_command()};
  std::vector<std::string> arguments = {"run", "scenario.json"};
  for (const std::string& line : input.arguments()) {
    arguments.insert(arguments.end(), {"--set", line});
  }
  Value root = sample;
  for (const Override& change : parse_command_line(commands, arguments).options.overrides) {
    set_path(root, change.path, change.value);
  }
  read_fuzzed_scenario(root, input);
}

void fuzz_vary(const FuzzInput& input) {
  for (const std::string& line : input.arguments()) {
    const GridAxis axis = parse_grid_axis(line);
    for (const VariedPath& varied : axis) {
      ensure(!varied.values.empty() && varied.values.size() == axis.front().values.size(),
             "paths that vary together have as many values");
    }
  }
}

void fuzz_fault_trace(const FuzzInput& input) {
  double last_s = 0;
  for (const TraceRecord& record : read_fault_trace(input.file())) {
    ensure(std::isfinite(record.start_s) && record.start_s >= last_s && record.end_s >= record.start_s,
           "outages come in order, and none ends before it starts");
    last_s = record.start_s;
  }
}

void fuzz_job_trace(const FuzzInput& input) { parse_job_trace(input.text(), "input"); }

void fuzz_request_trace(const FuzzInput& input) { read_request_trace(input.file()); }

void fuzz_model_config(const FuzzInput& input) { read_model_config(input.file()); }

void fuzz_profile(const FuzzInput& input) {
  static const NodeProfile h100 = preset_h100();
  const Profile profile = read_profile(read_document(input.file()));
  never_refused([&] { return read_profile(parse_json(to_json(profile_to_value(profile)), "written")); });
  NodeProfile node = h100;
  profile.lent_to(node.preset).apply_to(node, "input");
}

void fuzz_baseline(const FuzzInput& input) {
  const std::string written = baseline_text(read_gate_baseline(input.file()));
  never_refused([&] { return read_gate_baseline(input.with(written).file()); });
}

void fuzz_record(const FuzzInput& input) {
  const Study study = read_study(input.file(std::string(record_file_name)).parent_path());
  study_report(study);
  perfetto_trace(study);
}

void fuzz_summary(const FuzzInput& input) {
  summary_report(read_summary(input.file(std::string(summary_file_name)).parent_path()));
}

void fuzz_run_result(const FuzzInput& input) {
  require_round_trip(run_to_value(1, run_from_value(parse_stored_json(input.text(), "input"))));
}

/// `fit` tells the formats apart by content, so their targets differ only in their seeds.
void fuzz_measurements(const FuzzInput& input) {
  static const NodeProfile h100 = preset_h100();
  const std::string text = input.text();
  // A table may name a model's file. No path can leave the folder if each "/" follows a word.
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (at == 0 || !(is_letter(text[at - 1]) || is_digit(text[at - 1]))) {
      throw InputError("it may name a file outside the scratch folder");
    }
  }
  Harvest harvest{.node = h100};
  read_measurements(text, FileReading(input.folder() / "input", harvest));
  for (const auto stage : {compute_stage, collective_stage, step_stage, inference_stage}) {
    for (const Observation& observation : stage(harvest.measurements, h100).observations) {
      ensure(std::isfinite(observation.measured) && observation.measured > 0,
             "a measured time is finite and above 0");
    }
  }
}

Value run_import(std::string_view kind, const std::string& file, ImportRequest request = {},
                 const Scenario* scenario = nullptr) {
  request.scenario = scenario != nullptr ? std::optional("site.json") : std::nullopt;
  const ImportJob job{.files = {ImportFile(file)}, .request = std::move(request), .scenario = scenario};
  ImportAccount account;
  Value result = std::ranges::find(import_kinds(), kind, &ImportKind::name)->read(job, account);
  require_round_trip(result);
  return result;
}

void fuzz_ibnetdiscover(const FuzzInput& input) { run_import("ibnetdiscover", input.file()); }

void fuzz_dump_fts(const FuzzInput& input) {
  read_fuzzed_scenario(run_import("ibnetdiscover", in_source(sample_subnet), {.tables = input.file()}),
                       input);
}

void fuzz_slurm_topology(const FuzzInput& input) { run_import("slurm-topology", input.file()); }

void fuzz_nvidia_smi_topo(const FuzzInput& input) { run_import("nvidia-smi-topo", input.file()); }

void fuzz_sacct(const FuzzInput& input) { run_import("sacct", input.file()); }

void fuzz_kernel_log(const FuzzInput& input) {
  static const Scenario site = example_scenario("examples/kernel-logs/site.json");
  run_import("kernel-log", input.file(), {.host = "gpu01"});
  run_import("kernel-log", input.file(), {}, &site);
}

void fuzz_gpu_inventory(const FuzzInput& input) {
  static const Scenario site = example_scenario("examples/gpu-inventory/site.json");
  run_import("gpu-inventory", input.file());
  run_import("gpu-inventory", input.file(), {}, &site);
}

/// Plays the sample scenario. A replay starts no program.
void fuzz_controller_recording(const FuzzInput& input) {
  static const Scenario sample = example_scenario(sample_scenario);
  Scenario scenario = sample;
  add_controller_policy(scenario, scenario.baseline,
                        {.replay = input.file("input.seed1.jsonl").parent_path(), .scenario_name = "input"});
  simulate(scenario.variant(controller_policy_name), {}, make_standalone_engine);
}

/// The reply to `hello`, which may hold all that any reply does. The run obeys it up to its next message.
void fuzz_controller_reply(const FuzzInput& input) {
  static const std::string recording = bytes_in(in_source(sample_recording));
  std::string reply = input.argument();
  std::erase(reply, '\n');
  try {
    fuzz_controller_recording(input.with(recording.substr(0, recording.find('\n') + 1) + reply));
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("the run goes on with message 1 ") == std::string_view::npos) {
      throw;
    }
  }
}

void fuzz_promql(const FuzzInput& input) {
  const std::string expression = input.text();
  for (const SeriesSelector& selector : selectors_in(expression)) {
    ensure(expression.find(selector.text) != std::string::npos, "a selector is a piece of its expression");
  }
}

/// An answer that is not understood is the other program's fault, and not the user's.
template <typename Read>
void read_answer(const Read& read) {
  try {
    read();
  } catch (const EnvironmentError& error) {
    throw InputError(error.what());
  }
}

void fuzz_prometheus_answer(const FuzzInput& input) {
  constexpr QueryTimes times{.first_ms = 1000, .every_ms = 30'000, .count = 4};
  read_answer([&] {
    for (const RangeAnswer::Series& series : range_answer_in(input.argument(), times).series) {
      for (const auto& [time, value] : series.values) {
        ensure(time < times.count, "an answer has only the times that were asked for");
      }
    }
  });
}

void fuzz_promtool_report(const FuzzInput& input) {
  read_answer([&] { samples_reported_in(input.argument()); });
}

void fuzz_slurm_answer(const FuzzInput& input) {
  const std::string answer = input.argument();
  array_limit_in(answer);
  tasks_queued_in(answer);
  if (const std::optional<SubmittedJob> job = job_submitted_in(answer)) {
    ensure(std::ranges::all_of(job->id, is_digit), "a job's id cannot be taken for an option");
  }
}

/// A line is a report's key, a blank and its text. The log's checksums would stop a mutated log at once.
void fuzz_worker_report(const FuzzInput& input) {
  const EntryLog log(input.with("").file("order.log"));
  for (const std::string& line : input.arguments()) {
    const std::size_t blank = std::min(line.find_first_of(" \t"), line.size());
    log.append({.key = line.substr(0, blank), .text = trim_blanks(std::string_view(line).substr(blank))});
  }
  read_work_reports(input.folder() / "order.json", 0, [](const WorkReport&) {});
}

/// Whatever a crash left in the log, a line that is added after its last whole one is found.
void fuzz_entry_log(const FuzzInput& input) {
  const EntryLog log(input.file());
  const std::size_t end = log.scan(0, [&](LogEntry entry, LogSpan span) {
    ensure(log.text_at(span) == entry.text, "an entry is where it was seen");
  });
  log.cut_at(end);
  const LogSpan added = log.append({.key = "key", .text = "text"});
  std::vector<std::size_t> starts;
  log.scan(end, [&](LogEntry, LogSpan span) { starts.push_back(span.start); });
  ensure(starts == std::vector{added.start}, "a new entry is found");
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
  const auto sample = [](const char* name) { return std::string("tests/samples/0.1.0/") + name; };
  static const std::vector<FuzzTarget> targets = {
      {"text", fuzz_text, {"examples/gpu-inventory/gpus.csv"}},
      {"json", fuzz_json, {sample_scenario, "scenarios/two-xids.json"}},
      {"yaml", fuzz_yaml, {"examples/yaml-scenario.yaml", "examples/xid-delta.yml"}},
      {"quantities", fuzz_quantities},
      {"name-pattern", fuzz_name_pattern},
      {"host-ranges", fuzz_host_ranges},
      {"command-line", fuzz_command_line},
      {"calibrate-options", fuzz_calibrate_options},
#ifdef FLEETDRILL_HAS_VIEWER
      {"view-options", fuzz_view_options},
#endif
      {"set", fuzz_set},
      {"vary", fuzz_vary},
      {"scenario", fuzz_scenario, {sample_scenario, "examples/yaml-scenario.yaml", "scenarios"}},
      {"fault-trace-csv", fuzz_fault_trace, {"tests/sim/run/data"}},
      {"fault-trace-json", fuzz_fault_trace},
      {"job-trace", fuzz_job_trace},
      {"request-trace", fuzz_request_trace},
      {"model-config", fuzz_model_config},
      {"profile", fuzz_profile, {sample("profile.json"), "scenarios/profiles"}},
      {"baseline", fuzz_baseline, {sample("baseline.json")}},
      // The stored sample is so large that libFuzzer would try ten inputs a second.
      {"record", fuzz_record},
      {"summary",
       fuzz_summary,
       {sample("sweep/summary.json"), sample("plan/summary.json"), sample("hunt/summary.json")}},
      {"run-result", fuzz_run_result},
      {"calibrate-file", fuzz_measurements, {sample("measurements.json")}},
      {"nccl-tests", fuzz_measurements},
      {"nvbandwidth", fuzz_measurements},
      {"superbench", fuzz_measurements},
      {"azure-report", fuzz_measurements},
      {"gemm-table", fuzz_measurements},
      {"collective-table", fuzz_measurements},
      {"step-table", fuzz_measurements},
      {"inference-table", fuzz_measurements},
      {"ibnetdiscover", fuzz_ibnetdiscover, {sample_subnet}},
      {"dump-fts", fuzz_dump_fts, {"examples/import/dump_fts.txt"}},
      {"slurm-topology", fuzz_slurm_topology, {"examples/import/topology.conf"}},
      {"nvidia-smi-topo", fuzz_nvidia_smi_topo, {"examples/import/topo.txt"}},
      {"kernel-log", fuzz_kernel_log, {"examples/kernel-logs/kern.log", "examples/kernel-logs/pdsh.log"}},
      {"sacct", fuzz_sacct, {"examples/sacct/jobs.txt"}},
      {"gpu-inventory", fuzz_gpu_inventory, {"examples/gpu-inventory/gpus.csv"}},
      {"controller-reply", fuzz_controller_reply},
      {"controller-recording", fuzz_controller_recording, {sample_recording}},
      {"promql", fuzz_promql},
      {"prometheus-answer", fuzz_prometheus_answer},
      {"promtool-report", fuzz_promtool_report},
      {"slurm-answer", fuzz_slurm_answer},
      {"worker-report", fuzz_worker_report},
      {"entry-log", fuzz_entry_log},
  };
  return targets;
}

}  // namespace fleetdrill

#include "cli/drill_options.hpp"

#include <algorithm>
#include <system_error>

#include <fmt/format.h>

#include "cli/report_files.hpp"
#include "cli/terminal.hpp"
#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

bool is_rule_file(const fs::directory_entry& entry) {
  const fs::path ending = entry.path().extension();
  return entry.is_regular_file() && (ending == ".yml" || ending == ".yaml" || ending == ".rules");
}

void apply_rules(Options& options, const std::string& text) {
  std::error_code ignored;
  std::vector<fs::path> files = {text};
  if (fs::is_directory(text, ignored)) {
    files.clear();
    std::copy_if(fs::directory_iterator(text, ignored), {}, std::back_inserter(files), is_rule_file);
    std::ranges::sort(files);
  }
  if (files.empty()) {
    throw InputError(fmt::format("{} has no file that ends in .yml, .yaml or .rules", quote(text)));
  }
  for (const fs::path& file : files) {
    if (std::ranges::any_of(options.drill.rules,
                            [&](const fs::path& other) { return fs::equivalent(file, other, ignored); })) {
      throw InputError(fmt::format("{} is named twice", quote(file.string())));
    }
    options.drill.rules.push_back(file);
  }
}

void apply_export(Options& options, const std::string& text) {
  options.drill.export_file = read_file_name(text);
}

void apply_start(Options& options, const std::string& text) {
  // The year 2100, which also refuses milliseconds.
  constexpr std::size_t latest_s = 4'102'444'800;
  options.drill.start_s = static_cast<std::int64_t>(read_whole_number(text, 0, latest_s));
}

void apply_listen(Options& options, const std::string& text) {
  constexpr std::size_t highest_port = 65535;
  const std::size_t colon = text.rfind(':');
  std::string host = colon != std::string::npos ? text.substr(0, colon) : "";
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  try {
    options.drill.port = static_cast<int>(
        read_whole_number(colon != std::string::npos ? text.substr(colon + 1) : text, 0, highest_port));
  } catch (const InputError&) {
    throw InputError(fmt::format("{} is not PORT or HOST:PORT, such as 127.0.0.1:9400", quote(text)));
  }
  if (!host.empty()) {
    options.drill.host = host;
  }
}

void apply_speed(Options& options, const std::string& text) {
  constexpr double slowest = 0.1;
  constexpr double fastest = 1e6;
  const double speed = parse_number(text).value_or(0);
  if (speed < slowest || speed > fastest) {
    throw InputError(fmt::format("{} is not a number from {} to {}", quote(text), slowest, fastest));
  }
  options.drill.speed = speed;
}

}  // namespace

std::vector<Option> drill_options() {
  return {
      {"--rules", "FILE", "Score these Prometheus rules; a folder stands for its files (repeatable)",
       apply_rules, true},
      {"--dry-run", "", "Inject nothing, and show each stage's blast radius",
       [](Options& options, const std::string&) { options.drill.dry_run = true; }},
      {"--export", "FILE", "Write the telemetry as OpenMetrics, for a backfill", apply_export},
      {"--start", "SECONDS", "Time 0, in seconds since 1970 (default: 2025-01-01)", apply_start},
      {"--serve", "", "Expose live /metrics, at the pace of the wall clock",
       [](Options& options, const std::string&) { options.drill.serve = true; }},
      {"--listen", "[HOST:]PORT", "Where to serve (default: 127.0.0.1:9400)", apply_listen},
      {"--speed", "N", "Serve N simulated seconds in each real one (default: 1)", apply_speed},
      policy_option,
      set_option,
      seed_option,
      json_option,
      out_option,
      no_report_option,
      fidelity_option,
      network_option,
  };
}

DrillOptions chosen_drill_options(const DrillRequest& request) {
  if (!request.serve && (request.port || request.speed)) {
    throw InputError(fmt::format("{} has no effect without --serve", request.port ? "--listen" : "--speed"));
  }
  if (request.start_s && !request.export_file && request.rules.empty()) {
    throw InputError("--start has no effect without --export or --rules");
  }
  DrillOptions options{.rule_files = request.rules,
                       .export_file = request.export_file,
                       .start_s = request.start_s.value_or(default_drill_start_s),
                       .is_dry_run = request.dry_run,
                       .tell = tell};
  if (request.serve) {
    const LiveSettings usual;
    options.live = {request.host.value_or(usual.host), request.port.value_or(usual.port),
                    request.speed.value_or(usual.speed)};
  }
  return options;
}

}  // namespace fleetdrill

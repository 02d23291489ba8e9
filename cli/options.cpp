#include "cli/options.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "cli/executor_options.hpp"
#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using Names = std::array<std::string_view, 2>;
constexpr Names fidelity_names = {"fast", "detailed"};
constexpr Names network_names = {"native", "simgrid"};

constexpr std::size_t most_seeds = 100'000;
constexpr std::size_t most_jobs = 4096;
/// Every seed of a comparison must stay exact as a JSON number.
constexpr std::size_t largest_seed = 1'000'000'000'000'000;

template <typename Choice>
Choice read_choice(std::string_view text, const Names& names) {
  const auto* found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw InputError(
        fmt::format("{} is unknown. {}", quote(text), suggest(text, {names.begin(), names.end()})));
  }
  return static_cast<Choice>(found - names.begin());
}

/// Through the scenario, so that a record holds the seed that was used.
void apply_seed(Options& options, const std::string& text) {
  const auto seed = static_cast<double>(read_whole_number(text, 0, largest_seed));
  options.overrides.push_back({"seed", Value::number(seed, {std::make_shared<const std::string>("--seed")})});
}

void apply_set(Options& options, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || find_invalid_utf8(text) != std::string::npos) {
    throw InputError(fmt::format("{} is not PATH=VALUE, such as clusters.east.nodes=64", quote(text)));
  }
  const std::string path(trim_blanks(std::string_view(text).substr(0, equals)));
  options.overrides.push_back({path, parse_override(text.substr(equals + 1), "--set")});
}

void apply_out(Options& options, const std::string& text) {
  if (text.empty()) {
    throw InputError("the folder's name is empty");
  }
  options.out = text;
}

}  // namespace

std::size_t read_whole_number(std::string_view text, std::size_t low, std::size_t high) {
  const std::optional<std::size_t> number = parse_number<std::size_t>(text);
  if (!number || *number < low || *number > high) {
    throw InputError(fmt::format("{} is not a whole number from {} to {}", quote(text), low, high));
  }
  return *number;
}

constexpr Option policy_option{
    "--policy", "NAME", "The policy to use (default: the scenario's baseline)",
    [](Options& options, const std::string& text) { options.policies.push_back(text); }};

constexpr Option seed_option{"--seed", "N", "The (first) seed, in place of the scenario's", apply_seed};

constexpr Option seeds_option{"--seeds", "N", "How many seeds each policy plays (default: 10)",
                              [](Options& options, const std::string& text) {
                                options.seeds = read_whole_number(text, 1, most_seeds);
                              }};

constexpr Option max_seeds_option{"--max-seeds", "N", "The most seeds to play for a decision (default: 160)",
                                  [](Options& options, const std::string& text) {
                                    options.max_seeds = read_whole_number(text, 5, most_seeds);
                                  }};

constexpr Option set_option{
    "--set", "PATH=VALUE", "Change the scenario; VALUE is JSON, else a string (repeatable)", apply_set, true};

constexpr Option vary_option{
    "--vary", "PATH=a,b,c", "Values to try, or a range such as 0..8:2 or 5min..80min*2 (repeatable)",
    [](Options& options, const std::string& text) { options.varied.push_back(parse_grid_axis(text)); }, true};

constexpr Option json_option{"--json", "", "Print everything as one JSON object",
                             [](Options& options, const std::string&) { options.json = true; }};

constexpr Option out_option{"--out", "DIR", "Store a record, with a timeline and time series, in DIR",
                            apply_out};

constexpr Option jobs_option{
    "--jobs", "N", "Runs at a time (default: one for each core)",
    [](Options& options, const std::string& text) { options.jobs = read_whole_number(text, 1, most_jobs); }};

constexpr Option fidelity_option{"--fidelity", "fast|detailed",
                                 "'detailed' plays every transfer of every step (default: fast)",
                                 [](Options& options, const std::string& text) {
                                   options.fidelity = read_choice<Fidelity>(text, fidelity_names);
                                 }};

constexpr Option network_option{"--network", "native|simgrid",
                                "'simgrid' is a slower second opinion (default: native)",
                                [](Options& options, const std::string& text) {
                                  options.network = read_choice<NetworkKind>(text, network_names);
                                }};

BatchOptions batch_options(const Options& options, Progress progress) {
  return {.jobs = options.jobs, .progress = std::move(progress), .slurm = chosen_slurm_options(options)};
}

std::string_view fidelity_name(Fidelity fidelity) {
  return fidelity_names.at(static_cast<std::size_t>(fidelity));
}

std::string_view network_name(NetworkKind network) {
  return network_names.at(static_cast<std::size_t>(network));
}

std::filesystem::path read_file_name(const std::string& text) {
  std::error_code ignored;
  if (text.empty() || text.ends_with('/') || std::filesystem::is_directory(text, ignored)) {
    throw InputError(fmt::format("{} is not the name of a file", quote(text)));
  }
  return text;
}

}  // namespace fleetdrill

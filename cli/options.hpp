#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/check_request.hpp"
#include "cli/controller_request.hpp"
#include "cli/drill_request.hpp"
#include "models/core/value.hpp"
#include "sim/calibration/fit_request.hpp"
#include "sim/engine/simgrid_engine.hpp"
#include "sim/interop/import_request.hpp"
#include "sim/run/simulation.hpp"
#include "sim/studies/batch.hpp"
#include "sim/studies/grid_axis.hpp"

namespace fleetdrill {

/// A change to the scenario from the command line.
struct Override {
  std::string path;
  Value value;
};

/// What the command line asked for.
struct Options {
  /// As typed, from the command's name on.
  std::vector<std::string> arguments;
  /// What is neither an option nor its value, such as the scenario's file.
  std::vector<std::string> operands;
  std::vector<std::string> policies;
  std::vector<Override> overrides;
  std::vector<GridAxis> varied;
  std::optional<std::size_t> seeds;
  std::optional<std::size_t> max_seeds;
  /// 0 means one for each usable core.
  std::size_t jobs = 0;
  bool on_slurm = false;
  SlurmOptions slurm;
  bool json = false;
  std::optional<std::filesystem::path> out;
  bool writes_report = true;
  Fidelity fidelity = Fidelity::Fast;
  NetworkKind network = NetworkKind::Native;
  CheckRequest check;
  FitRequest fit;
  ImportRequest imported;
  DrillRequest drill;
  ControllerRequest controller;
  bool all_residuals = false;
  /// The metric that `plan` weighs against cost. Empty to have it chosen.
  std::string frontier;
  bool rank = false;
  bool thresholds = false;
  bool graphviz = false;
  bool all_examples = false;
};

/// The one declaration of an option. Parsing, errors and help all come from it.
struct Option {
  std::string_view name;
  /// As the help shows it, such as "PATH=VALUE". Empty for a flag.
  std::string_view value_name;
  std::string_view help;
  /// Throws InputError with the cause alone.
  void (*apply)(Options& options, const std::string& value) = nullptr;
  bool repeats = false;
};

extern const Option policy_option;
extern const Option seed_option;
extern const Option seeds_option;
extern const Option max_seeds_option;
extern const Option set_option;
extern const Option vary_option;
extern const Option json_option;
extern const Option out_option;
extern const Option jobs_option;
extern const Option fidelity_option;
extern const Option network_option;

constexpr std::size_t default_seeds = 10;

/// Throws InputError with the cause alone.
std::size_t read_whole_number(std::string_view text, std::size_t low, std::size_t high);

/// Where and how many at a time a study's runs are played.
BatchOptions batch_options(const Options& options, Progress progress = {});

std::string_view fidelity_name(Fidelity fidelity);
std::string_view network_name(NetworkKind network);

/// Of a file to write or read. Throws InputError if it names a folder.
std::filesystem::path read_file_name(const std::string& text);

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/network/engine.hpp"
#include "models/steps/fidelity.hpp"
#include "sim/record/run_result.hpp"
#include "sim/scenario/scenario.hpp"

namespace fleetdrill {

struct RunOptions {
  std::uint64_t seed = 1;
  Fidelity fidelity = Fidelity::Fast;
  /// Keep the timeline and the series. It changes no metric.
  bool record = false;
};

/// Makes an engine from each link's capacity in bytes a second.
using EngineFactory = std::function<std::unique_ptr<Engine>(std::vector<double>)>;

/// Plays one policy with one seed, in this process.
RunResult simulate(const Variant& variant, const RunOptions& options, const EngineFactory& make_engine);

}  // namespace fleetdrill

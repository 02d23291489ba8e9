#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/network/engine.hpp"

namespace fleetdrill {

enum class NetworkKind : std::uint8_t {
  /// Our incremental solver, as a SimGrid model.
  Native,
  /// SimGrid's own flow model: slower, and an independent second opinion.
  Stock,
};

/// SimGrid allows one engine in a process and never resets its clock, so call this once, in a child
/// process, and call `run_until` once. `capacities_bytes_per_s` is indexed by link.
std::unique_ptr<Engine> make_simgrid_engine(NetworkKind kind, std::vector<double> capacities_bytes_per_s);

}  // namespace fleetdrill

#pragma once

#include <memory>
#include <vector>

#include "models/network/engine.hpp"

namespace fleetdrill {

/// The event queue and the native network without SimGrid, for tests of models. A process may have many,
/// and `run_until` may be called again with a later time. `capacities_bytes_per_s` is indexed by link.
std::unique_ptr<Engine> make_standalone_engine(std::vector<double> capacities_bytes_per_s);

}  // namespace fleetdrill

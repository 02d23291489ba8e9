#pragma once

#include <cstdint>

namespace fleetdrill {

enum class Fidelity : std::uint8_t {
  /// Steps are arithmetic over each link's load.
  Fast,
  /// Each transfer of each step is a flow in the network.
  Detailed,
};

}  // namespace fleetdrill

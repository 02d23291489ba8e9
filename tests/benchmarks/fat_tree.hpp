#pragma once

#include <cstdint>

#include "tests/support/network_script.hpp"

namespace fleetdrill {

enum class Pattern : std::uint8_t {
  /// Each GPU sends to the GPU of its rail on the next node: one ring a NIC, in rank order.
  Ring,
  /// The same rings, with the nodes in random order, as after many replacements.
  ShuffledRing,
  /// Each GPU sends to a random other, and receives from one.
  Permutation,
};

/// One flow a GPU, of 0.5 to 1.5 GB, all starting together, on hashed paths. The fabric is a non-blocking,
/// rail-optimized fat tree of three tiers at 400 Gb/s: 16 pods of 1,024 GPUs, with 64 ports a switch.
NetworkScript fat_tree_script(Pattern pattern);

}  // namespace fleetdrill

#pragma once

#include <string>
#include <vector>

#include "tests/sim/support/trial.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {

struct FleetShape {
  /// Named c0, c1 and so on. The WAN joins each pair.
  int clusters = 1;
  /// In each cluster. There are up to three more nodes.
  int least_nodes = 4;
  int spares = 0;
  int gpus_in_node = 2;
};

/// Fabrics of either kind and one to three tiers, under either physics, with NICs of 1 GB/s. The policy is
/// `p`, with any routing.
Trial random_fleet(CaseDice& dice, const FleetShape& shape);

struct FaultShape {
  std::vector<std::string> kinds;
  double latest_start_s = 0;
  double longest_s = 0;
  /// The share of faults that have no `for`.
  double lasting_share = 0;
};

/// Adds scripted faults on random parts.
Trial with_random_faults(Trial trial, CaseDice& dice, int count, const FaultShape& shape);

/// A flow between two different GPUs, as JSON.
std::string random_flow(CaseDice& dice, const Topology& topology, double most_bytes, double latest_start_s);

}  // namespace fleetdrill

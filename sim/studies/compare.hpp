#pragma once

#include <cstddef>
#include <vector>

#include "sim/studies/batch.hpp"
#include "sim/studies/comparison.hpp"

namespace fleetdrill {

struct CompareOptions {
  /// The first seed's. Only that seed is recorded, if any is.
  RunOptions first_run;
  std::size_t seeds = 1;
  NetworkKind network = NetworkKind::Native;
  BatchOptions batch;
};

/// Plays each variant on the same consecutive seeds. The first variant is the baseline.
Comparison compare_policies(const std::vector<const Variant*>& variants, const CompareOptions& options);

}  // namespace fleetdrill

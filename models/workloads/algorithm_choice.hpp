#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/collectives/algorithm.hpp"
#include "models/core/fields.hpp"

namespace fleetdrill {

/// A key that names one of the algorithms or `auto`.
Param algorithm_param(std::string_view name, std::string_view help, std::string_view fallback);

Param pxn_param();
bool read_pxn(const Fields& workload);

struct AlgorithmChoice {
  const Algorithm* algorithm = nullptr;
  /// Such as "ring" or "tree (chosen by auto)".
  std::string description;
};

/// The algorithm that `key` names, if it can run the collectives. For `auto` it is the one that ends soonest
/// on a healthy, idle and perfectly balanced fabric, and so the same under every policy.
AlgorithmChoice choose_algorithm(const Fields& workload, std::string_view key,
                                 const std::vector<Collective>& collectives, const RankLayout& layout);

}  // namespace fleetdrill

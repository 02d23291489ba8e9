#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/core/ids.hpp"

namespace fleetdrill {

/// A queue's place among those of its link.
using QueueIndex = std::uint8_t;
constexpr std::size_t most_queues = 16;

/// How a link's scheduler treats one of its queues.
struct QueueRule {
  /// A lower rank is served first. Queues of one rank share by weight.
  int rank = 0;
  double weight = 1;
  /// Shares of the link. A guarantee is a floor, which holds against every rank.
  double guarantee = 0;
  double cap = 1;
};

/// The queues of every link.
struct QueuePlan {
  /// Each has from one to `most_queues` rules, whose guarantees sum to at most 1.
  std::vector<std::vector<QueueRule>> schedulers;
  /// By link.
  std::vector<std::uint32_t> scheduler_of_link;

  [[nodiscard]] const std::vector<QueueRule>& rules_of(LinkId link) const {
    return schedulers[scheduler_of_link[link.index()]];
  }
};

/// The rate that `queue` gets if it is backlogged, while the other queues want `demands_bytes_per_s`.
/// The capacity is finite.
double backlogged_bytes_per_s(std::span<const QueueRule> rules, std::span<const double> demands_bytes_per_s,
                              std::size_t queue, double capacity_bytes_per_s);

}  // namespace fleetdrill

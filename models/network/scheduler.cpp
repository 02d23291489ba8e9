#include "models/network/scheduler.hpp"

#include <algorithm>
#include <array>

#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

/// A queue among those of one rank. They rise together, each by its weight.
struct Claim {
  double weight = 1;
  double floor_bytes_per_s = 0;
  double ceiling_bytes_per_s = 0;

  [[nodiscard]] double at(double level) const {
    return std::clamp(weight * level, floor_bytes_per_s, ceiling_bytes_per_s);
  }
};

/// Where the claims sum to what is available. The sum is linear between the levels at which one starts or
/// stops rising.
double fill_level(std::span<const Claim> claims, double available_bytes_per_s) {
  const auto total_at = [&](double level) {
    double total = 0;
    for (const Claim& claim : claims) {
      total += claim.at(level);
    }
    return total;
  };
  if (total_at(0) >= available_bytes_per_s) {
    return 0;
  }
  double low = 0;
  double high = infinity;
  for (const Claim& claim : claims) {
    for (const double bend : {claim.floor_bytes_per_s, claim.ceiling_bytes_per_s}) {
      if (const double level = bend / claim.weight; total_at(level) <= available_bytes_per_s) {
        low = std::max(low, level);
      } else {
        high = std::min(high, level);
      }
    }
  }
  return high == infinity ? infinity
                          : low + (high - low) * (available_bytes_per_s - total_at(low)) /
                                      (total_at(high) - total_at(low));
}

}  // namespace

double backlogged_bytes_per_s(std::span<const QueueRule> rules, std::span<const double> demands_bytes_per_s,
                              std::size_t queue, double capacity_bytes_per_s) {
  const auto claim_of = [&](std::size_t index, double demand_bytes_per_s) {
    const QueueRule& rule = rules[index];
    const double ceiling = std::min(demand_bytes_per_s, rule.cap * capacity_bytes_per_s);
    return Claim{rule.weight, std::min(ceiling, rule.guarantee * capacity_bytes_per_s), ceiling};
  };
  std::array<Claim, most_queues> peers{claim_of(queue, infinity)};
  std::size_t peer_count = 1;
  double available_bytes_per_s = capacity_bytes_per_s;
  for (std::size_t other = 0; other < rules.size(); ++other) {
    if (other == queue || demands_bytes_per_s[other] <= 0) {
      continue;
    }
    const Claim claim = claim_of(other, demands_bytes_per_s[other]);
    if (rules[other].rank == rules[queue].rank) {
      peers.at(peer_count++) = claim;
    } else {
      available_bytes_per_s -=
          rules[other].rank < rules[queue].rank ? claim.ceiling_bytes_per_s : claim.floor_bytes_per_s;
    }
  }
  if (peer_count == 1) {
    return std::clamp(available_bytes_per_s, peers[0].floor_bytes_per_s, peers[0].ceiling_bytes_per_s);
  }
  return peers[0].at(fill_level({peers.data(), peer_count}, available_bytes_per_s));
}

}  // namespace fleetdrill

#include "models/core/random.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace fleetdrill {
namespace {

constexpr int draws = 20'000;
/// True samples are further than this from their distribution once in a thousand times.
const double kolmogorov_limit = 1.95 / std::sqrt(draws);

/// `quantile_of` puts a draw through its supposed distribution function, which makes it uniform.
double distance_from_uniform(const std::function<double(int)>& quantile_of) {
  std::vector<double> quantiles(draws);
  for (int draw = 0; draw < draws; ++draw) {
    quantiles[draw] = quantile_of(draw);
  }
  std::ranges::sort(quantiles);
  double distance = 0;
  for (int draw = 0; draw < draws; ++draw) {
    distance = std::max(distance, std::abs(quantiles[draw] - (draw + 0.5) / draws));
  }
  return distance;
}

TEST(RandomStreams, AreUniformAlongIndicesSeedsAndNames) {
  const RandomStream stream(1);
  EXPECT_LT(distance_from_uniform([&](int draw) { return stream.uniform(draw); }), kolmogorov_limit);
  EXPECT_LT(distance_from_uniform([](int draw) { return RandomStream(draw).uniform(0); }), kolmogorov_limit);
  EXPECT_LT(
      distance_from_uniform([&](int draw) { return stream.fork("node" + std::to_string(draw)).uniform(0); }),
      kolmogorov_limit);
}

TEST(RandomStreams, HaveTheirDistributions) {
  const RandomStream stream(2);
  EXPECT_LT(distance_from_uniform([&](int draw) { return 1 - std::exp(-stream.exponential(draw, 7) / 7); }),
            kolmogorov_limit);
  EXPECT_LT(distance_from_uniform([&](int draw) {
              return std::erfc(-std::log(stream.lognormal(draw, 30, 2) / 30) / 2 / std::numbers::sqrt2) / 2;
            }),
            kolmogorov_limit);
  double trials = 0;
  for (int draw = 0; draw < draws; ++draw) {
    trials += stream.trials_to_success(draw, 0.2);
  }
  EXPECT_NEAR(trials / draws, 5, 4 * std::sqrt(20.0 / draws));
  EXPECT_EQ(stream.trials_to_success(0, 1), 1);
  EXPECT_TRUE(std::isinf(stream.trials_to_success(0, 0)));
}

TEST(RandomStreams, OfNeighbouringSeedsAndNumbersShareNoDraw) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (std::uint64_t number = 0; number < 20; ++number) {
      for (std::uint64_t index = 0; index < 20; ++index) {
        seen.insert(RandomStream(seed).fork(number).bits(index));
      }
      seen.insert(RandomStream(seed).bits(number));
    }
  }
  EXPECT_EQ(seen.size(), 20 * 20 * 21);
}

}  // namespace
}  // namespace fleetdrill

#include "models/topology/max_flow.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "models/core/random.hpp"
#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

/// Tries every set that holds vertex 0 and not vertex 1.
double smallest_cut(const std::vector<FlowEdge>& edges, std::size_t vertices) {
  double smallest = infinity;
  for (std::size_t set = 1; set < std::size_t{1} << vertices; set += 4) {
    double cut = 0;
    for (const FlowEdge& edge : edges) {
      cut += ((set >> edge.first) & 1U) != ((set >> edge.second) & 1U) ? edge.capacity : 0;
    }
    smallest = std::min(smallest, cut);
  }
  return smallest;
}

TEST(MaxFlow, EqualsTheSmallestCut) {
  constexpr std::size_t vertices = 9;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const RandomStream stream(seed);
    std::vector<FlowEdge> edges;
    // Few edges and two capacities, so that many vertices are alike.
    for (std::size_t edge = 0; edge < 4 + seed % 20; ++edge) {
      edges.push_back({stream.below(3 * edge, vertices), stream.below(3 * edge + 1, vertices),
                       1.0 + static_cast<double>(stream.below(3 * edge + 2, 2))});
    }
    ASSERT_EQ(max_flow(edges, 0, 1), smallest_cut(edges, vertices)) << seed;
  }
}

TEST(MaxFlow, FindsTheNarrowPlaceOfALongChain) {
  std::vector<FlowEdge> chain;
  chain.reserve(200);
  for (std::size_t vertex = 0; vertex < 200; ++vertex) {
    chain.push_back({vertex, vertex + 1, vertex == 120 ? 3.0 : 5.0});
  }
  EXPECT_EQ(max_flow(chain, 0, 200), 3);
}

}  // namespace
}  // namespace fleetdrill

#include "models/network/max_min_solver.hpp"

#include <gmock/gmock.h>

namespace fleetdrill {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

LinkUse link(std::size_t number, double coefficient = 1) { return {LinkId(number), coefficient}; }

void add_all(MaxMinSolver& solver, const std::vector<FlowSpec>& flows) {
  for (std::size_t i = 0; i < flows.size(); ++i) {
    solver.add(FlowId(i), flows[i].links, flows[i].weight, flows[i].cap_bytes_per_s);
  }
  solver.solve();
}

std::vector<double> rates(std::vector<double> capacities_bytes_per_s, const std::vector<FlowSpec>& flows) {
  MaxMinSolver solver(std::move(capacities_bytes_per_s));
  add_all(solver, flows);
  std::vector<double> found(flows.size());
  for (std::size_t i = 0; i < flows.size(); ++i) {
    found[i] = solver.rate_bytes_per_s(FlowId(i));
  }
  return found;
}

std::vector<FlowId> touched(MaxMinSolver& solver) {
  const std::span<const FlowId> flows = solver.solve();
  return {flows.begin(), flows.end()};
}

TEST(MaxMinSolver, AFlowHeldElsewhereLeavesItsShareToOthers) {
  EXPECT_THAT(rates({10, 100}, {{{link(0)}}, {{link(0), link(1)}}, {{link(1)}}}), ElementsAre(5, 5, 95));
}

TEST(MaxMinSolver, WeightsDivideWhatCapsLeave) {
  EXPECT_THAT(rates({100}, {{.links = {link(0)}, .weight = 1},
                            {.links = {link(0)}, .weight = 3},
                            {.links = {link(0)}, .weight = 9, .cap_bytes_per_s = 20}}),
              ElementsAre(20, 60, 20));
}

TEST(MaxMinSolver, CoefficientsAndRepeatsChargeTheLink) {
  EXPECT_THAT(rates({90}, {{{link(0, 0.5)}}, {{link(0, 2)}}, {{link(0), link(0)}}}), ElementsAre(20, 20, 20));
}

TEST(MaxMinSolver, AStalledFlowTakesNothingAndAnInfiniteLinkLimitsNothing) {
  EXPECT_THAT(rates({0, 10, infinity}, {{{link(0), link(1)}}, {{link(0, 0), link(1), link(2)}}, {{link(2)}}}),
              ElementsAre(0, 10, infinity));
}

TEST(MaxMinSolver, ADepartureCanSlowAFlowThatItNeverMet) {
  MaxMinSolver solver({10, 18});
  add_all(solver, {{{link(0)}}, {{link(0), link(1)}}, {{link(1)}}});
  EXPECT_THAT(solver.rate_bytes_per_s(FlowId(2)), DoubleEq(13));
  solver.remove(FlowId(0));
  solver.solve();
  EXPECT_THAT(solver.rate_bytes_per_s(FlowId(2)), DoubleEq(9));
  EXPECT_THAT(solver.load_bytes_per_s(LinkId(0)), DoubleEq(9));
}

TEST(MaxMinSolver, AChangeStopsAtALinkWithRoomAndAtSlowerFlows) {
  MaxMinSolver solver({10, 1000, 20, 1});
  add_all(solver, {{{link(0)}}, {{link(0), link(1)}}, {{link(1), link(2)}}, {{link(0), link(3)}}});
  solver.remove(FlowId(0));
  EXPECT_THAT(touched(solver), ElementsAre(FlowId(1)));
  solver.set_capacity(LinkId(1), 12);
  EXPECT_THAT(touched(solver), UnorderedElementsAre(FlowId(1), FlowId(2)));
}

TEST(MaxMinSolver, AnIdleLinkOrAnUnchangedCapacityNeedsNoSolve) {
  MaxMinSolver solver({10, 10});
  add_all(solver, {{{link(0)}}});
  solver.set_capacity(LinkId(0), 10);
  solver.set_capacity(LinkId(1), 0);
  EXPECT_FALSE(solver.needs_solve());
}

}  // namespace
}  // namespace fleetdrill

#include "models/network/fluid_network.hpp"

#include <cmath>
#include <map>
#include <string>

#include <gmock/gmock.h>

#include "models/core/errors.hpp"
#include "tests/support/complaint.hpp"

namespace fleetdrill {
namespace {

class FluidNetworkTest : public testing::Test {
 protected:
  FlowId send(char name, std::size_t link, double bytes, const Callback& then = {}) {
    return network.start({.links = {{LinkId(link)}}, .bytes = bytes}, [this, name, then] {
      order += name;
      ends_s[name] = events.now_s();
      if (then) {
        then();
      }
    });
  }

  EventQueue events;
  FluidNetwork network{events, {100, 3, 0, infinity}};
  std::string order;
  std::map<char, double> ends_s;
};

TEST_F(FluidNetworkTest, TheLongerFlowSpeedsUpWhenTheShorterEnds) {
  send('a', 0, 100);
  const FlowId longer = send('b', 0, 300);
  network.run_until(1);
  EXPECT_EQ(network.remaining_bytes(longer), 250);
  network.run_until(infinity);
  EXPECT_EQ(ends_s['a'], 2);
  EXPECT_EQ(ends_s['b'], 4);
}

TEST_F(FluidNetworkTest, EmptyAndUnlimitedFlowsEndAtOnceButNotInsideStart) {
  events.at(0, Rank::FaultEnd, [this] { order += 'f'; });
  send('a', 2, 0);
  send('b', 3, 1e9);
  network.start({.bytes = 1e9}, [this] { order += 'c'; });
  EXPECT_EQ(order, "");
  network.run_until(0);
  EXPECT_EQ(order, "abcf");
}

/// Flows of unequal sizes on one link, where `count` of them change their rates count * (count + 1) / 2
/// times.
std::string refusal_of_crowd(int count, double run_s, double growth_bytes = 1) {
  EventQueue events;
  events.set_budget({.run_s = run_s});
  FluidNetwork network(events, {1000}, RateChangeBudget(500'000));
  for (int flow = 0; flow < count; ++flow) {
    network.start({.links = {{LinkId(0)}}, .bytes = 1 + growth_bytes * flow}, {});
  }
  return complaint_of([&] { network.run_until(run_s); });
}

TEST(RateChanges, PastTheirLimitAreRefusedEarlyAndOnlyThen) {
  EXPECT_EQ(refusal_of_crowd(990, 1e6), "(nothing was thrown)");
  EXPECT_THAT(refusal_of_crowd(1050, 1e6), testing::HasSubstr("are on course to change their rates"));
  EXPECT_EQ(refusal_of_crowd(3000, 100), "(nothing was thrown)");
  EXPECT_EQ(refusal_of_crowd(3000, 1e6, 0), "(nothing was thrown)");
}

TEST_F(FluidNetworkTest, ACapAloneLimitsAFlow) {
  network.start({.bytes = 10, .cap_bytes_per_s = 4}, [this] { ends_s['a'] = events.now_s(); });
  network.run_until(10);
  EXPECT_EQ(ends_s['a'], 2.5);
}

TEST_F(FluidNetworkTest, ARerouteKeepsTheBytesSent) {
  const FlowId flow = send('a', 0, 106);
  events.at(1, Rank::Route, [&] { network.reroute(flow, {{LinkId(2)}}); });
  events.at(5, Rank::Route, [&] { network.reroute(flow, {{LinkId(1)}}); });
  network.run_until(10);
  EXPECT_EQ(ends_s['a'], 7);
}

TEST_F(FluidNetworkTest, ACallbackMayCancelAFlowThatEndsWithItAndStartAnother) {
  FlowId twin;
  send('a', 0, 100, [&] {
    EXPECT_EQ(network.remaining_bytes(twin), 0);
    network.cancel(twin);
    send('c', 0, 100);
  });
  twin = send('b', 0, 100);
  network.run_until(10);
  EXPECT_EQ(order, "ac");
  EXPECT_EQ(ends_s['c'], 3);
}

TEST_F(FluidNetworkTest, AllTheChangesOfAnInstantCostOneSolve) {
  for (const Rank rank : {Rank::Completion, Rank::Route, Rank::Settle, Rank::Sample}) {
    events.at(1, rank, [this] {
      send('a', 0, 1000);
      network.set_capacity(LinkId(0), 50);
    });
  }
  network.run_until(2);
  EXPECT_EQ(network.solves(), 1);
}

TEST_F(FluidNetworkTest, FlowsThatEndTogetherOnPaperEndInOneSolveInStartOrder) {
  send('a', 0, 100 * (0.1 + 0.2));
  send('b', 1, 3 * 0.3);
  network.run_until(1);
  EXPECT_EQ(order, "ab");
  EXPECT_EQ(ends_s['a'], ends_s['b']);
  EXPECT_EQ(network.solves(), 2);
}

TEST_F(FluidNetworkTest, AFlowCutJustShortOfItsEndWaits) {
  send('a', 0, 100);
  events.at(1 - 1e-8, Rank::FaultStart, [this] { network.set_capacity(LinkId(0), 0); });
  events.at(5, Rank::FaultEnd, [this] { network.set_capacity(LinkId(0), 100); });
  network.run_until(10);
  EXPECT_NEAR(ends_s['a'], 5 + 1e-8, 1e-14);
}

TEST_F(FluidNetworkTest, MisuseIsABrokenInvariant) {
  EXPECT_THROW(send('a', 4, 1), InternalError);
  EXPECT_THROW(send('a', 0, -1), InternalError);
  EXPECT_THROW(network.start({.bytes = 1, .weight = 0}, {}), InternalError);
  EXPECT_THROW(network.set_capacity(LinkId(0), std::nan("")), InternalError);
  const FlowId flow = send('a', 0, 1);
  network.run_until(1);
  EXPECT_THROW(network.cancel(flow), InternalError);
}

}  // namespace
}  // namespace fleetdrill

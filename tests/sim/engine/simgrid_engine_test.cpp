#include "sim/engine/simgrid_engine.hpp"

#include <cmath>
#include <csignal>
#include <stdexcept>

#include <gmock/gmock.h>

#include "tests/support/in_child.hpp"
#include "tests/support/network_script.hpp"

namespace fleetdrill {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<double>;

FlowSpec over_link_0(double bytes) { return {.links = {{LinkId(0)}}, .bytes = bytes}; }

class SimGridEngineTest : public testing::TestWithParam<NetworkKind> {
 protected:
  /// Runs `work` in a child, on an engine with one link of 100 bytes a second.
  static ChildResult attempt(const std::function<void(Engine&, Values&)>& work) {
    return in_child([&] {
      Values values;
      work(*make_simgrid_engine(GetParam(), {100}), values);
      return values;
    });
  }

  static Values run(const std::function<void(Engine&, Values&)>& work) {
    const ChildResult result = attempt(work);
    EXPECT_EQ(result.failure, "");
    EXPECT_EQ(result.output, "");
    return result.values;
  }

  static Values run(const NetworkScript& script) {
    return run([&](Engine& engine, Values& values) { values = play(script, engine); });
  }
};

TEST_P(SimGridEngineTest, FlowsShareALinkAndOutgrowItsFirstCapacity) {
  NetworkScript script{.end_s = 100};
  script.add_flow(0, over_link_0(100));
  script.add_flow(0, over_link_0(600.5));
  script.add_capacity_change(3, 0, 400);
  EXPECT_THAT(run(script), ElementsAre(2, DoubleNear(4.00125, 1e-12)));
}

TEST_P(SimGridEngineTest, FlowsWaitAtADeadLink) {
  NetworkScript script{.end_s = 100};
  script.add_flow(0, over_link_0(200));
  script.add_capacity_change(1, 0, 0);
  script.add_flow(2, over_link_0(50));
  script.add_capacity_change(10, 0, 100);
  EXPECT_THAT(run(script), ElementsAre(11.5, 11));
}

TEST_P(SimGridEngineTest, AFlowThatEndsAsItsLinkDiesIsNotHeld) {
  NetworkScript script{.end_s = 1000 * day_s};
  const double start_s = 500 * day_s;
  script.add_flow(start_s, over_link_0(100));
  script.add_capacity_change(std::nextafter(start_s + 1, 0), 0, 0);
  EXPECT_THAT(run(script), ElementsAre(DoubleNear(start_s + 1, 1e-8)));
}

TEST_P(SimGridEngineTest, UnfinishedFlowsKeepTheirBytesAfterTheRun) {
  NetworkScript script{.end_s = 2};
  script.add_flow(0, over_link_0(500));
  script.add_flow(0, over_link_0(infinity));
  EXPECT_THAT(run(script), ElementsAre(-400, -infinity));
}

TEST_P(SimGridEngineTest, ACompletionPrecedesAFaultOfTheSameInstantEvenAtTheEnd) {
  EXPECT_THAT(run([](Engine& engine, Values& order) {
                engine.clock().at(2, Rank::Sample, [&] { order.push_back(3); });
                engine.clock().at(2, Rank::FaultEnd, [&] { order.push_back(2); });
                engine.network().start(over_link_0(200), [&] { order.push_back(1); });
                engine.clock().at(std::nextafter(2.0, 3.0), Rank::Completion, [&] { order.push_back(4); });
                engine.run_until(2);
              }),
              ElementsAre(1, 2, 3));
}

TEST_P(SimGridEngineTest, AFlowCancelledBeforeTheRunTakesNothing) {
  EXPECT_THAT(run([](Engine& engine, Values& ends_s) {
                const auto note = [&] { ends_s.push_back(engine.clock().now_s()); };
                engine.network().start(over_link_0(100), note);
                engine.network().cancel(engine.network().start(over_link_0(100), note));
                engine.run_until(10);
              }),
              ElementsAre(1));
}

TEST_P(SimGridEngineTest, LongJumpsLandExactly) {
  Values times_s{0.1};
  while (times_s.back() < 1e12) {
    times_s.push_back(times_s.back() * 3.7);
  }
  const Values seen_s = run([&](Engine& engine, Values& seen) {
    for (const double time_s : times_s) {
      engine.clock().at(time_s, Rank::Poll, [&] { seen.push_back(engine.clock().now_s()); });
    }
    engine.run_until(times_s.back());
  });
  EXPECT_EQ(seen_s, times_s);
}

TEST_P(SimGridEngineTest, MicrosecondFlowsStayApartOnDay500) {
  NetworkScript script{.end_s = 501 * day_s};
  const double start_s = 500 * day_s;
  script.add_flow(start_s, over_link_0(1e-4));
  script.add_flow(start_s, over_link_0(2e-4));
  EXPECT_THAT(run(script), ElementsAre(DoubleNear(start_s + 2e-6, 1e-8), DoubleNear(start_s + 3e-6, 2e-8)));
}

TEST_P(SimGridEngineTest, AChainOfFlowsTooShortForTheClockStillEnds) {
  EXPECT_THAT(run([](Engine& engine, Values& counts) {
                int count = 0;
                Callback again = [&] {
                  if (++count < 1000) {
                    engine.network().start(over_link_0(1e-12), again);
                  }
                };
                engine.clock().at(500 * day_s, Rank::Action, again);
                engine.run_until(500 * day_s + 1e-6);
                counts.push_back(count);
              }),
              ElementsAre(DoubleNear(135, 1)));
}

TEST_P(SimGridEngineTest, AnExceptionComesOutOfTheRunAndEndsIt) {
  EXPECT_THAT(run([](Engine& engine, Values& seen_s) {
                engine.network().start(over_link_0(100), [] { throw std::runtime_error("stop"); });
                engine.network().start(over_link_0(900), [&] { seen_s.push_back(-1); });
                engine.clock().at(3, Rank::Action, [&] { seen_s.push_back(-1); });
                try {
                  engine.run_until(100);
                } catch (const std::runtime_error&) {
                  seen_s.push_back(engine.clock().now_s());
                }
              }),
              ElementsAre(2));
}

TEST_P(SimGridEngineTest, MisuseThrowsBeforeSimGridCanAbort) {
  EXPECT_THAT(attempt([](Engine&, Values&) { make_simgrid_engine(GetParam(), {}); }).failure,
              HasSubstr("one SimGrid engine"));
  EXPECT_THAT(attempt([](Engine& engine, Values&) {
                engine.run_until(1);
                engine.run_until(2);
              }).failure,
              HasSubstr("runs once"));
  EXPECT_THAT(attempt([](Engine& engine, Values&) { engine.network().set_capacity(LinkId(0), -1); }).failure,
              HasSubstr("capacity is zero or more"));
}

TEST_P(SimGridEngineTest, LeavesTheProcessItsOwnHandlers) {
  const ChildResult result = in_child([] {
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGSEGV, SIG_DFL);
    const std::terminate_handler on_terminate = std::get_terminate();
    make_simgrid_engine(GetParam(), {100})->run_until(1);
    return Values{static_cast<double>(std::signal(SIGINT, SIG_DFL) == SIG_IGN),
                  static_cast<double>(std::signal(SIGSEGV, SIG_DFL) == SIG_DFL),
                  static_cast<double>(std::get_terminate() == on_terminate)};
  });
  EXPECT_THAT(result.values, ElementsAre(1, 1, 1));
}

TEST_P(SimGridEngineTest, ExitsQuietlyWithFlowsUnfinished) {
  EXPECT_THAT(run([](Engine& engine, Values&) {
                engine.network().start(over_link_0(900), [] {});
                engine.run_until(1);
                std::exit(0);
              }),
              ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(Networks, SimGridEngineTest,
                         testing::Values(NetworkKind::Native, NetworkKind::Stock), [](const auto& kind) {
                           return kind.param == NetworkKind::Native ? "Native" : "Stock";
                         });

TEST(StockNetwork, SaysWhatItCannotExpress) {
  for (const FlowSpec& flow : {FlowSpec{.links = {{LinkId(0), 0.5}}, .bytes = 1},
                               FlowSpec{.links = {{LinkId(0)}}, .bytes = 1, .weight = 2}}) {
    NetworkScript script{.end_s = 10};
    script.add_flow(1, flow);
    const ChildResult result =
        in_child([&] { return play(script, *make_simgrid_engine(NetworkKind::Stock, {1})); });
    EXPECT_THAT(result.failure, HasSubstr("InputError: --network simgrid cannot express"));
    EXPECT_THAT(result.failure, HasSubstr("Use --network native"));
  }
}

}  // namespace
}  // namespace fleetdrill

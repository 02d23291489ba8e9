#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/network/standalone_engine.hpp"
#include "sim/engine/simgrid_engine.hpp"
#include "tests/support/in_child.hpp"
#include "tests/support/network_script.hpp"

namespace fleetdrill {
namespace {

std::vector<double> play_under_simgrid(NetworkKind kind, const NetworkScript& script) {
  const ChildResult result =
      in_child([&] { return play(script, *make_simgrid_engine(kind, script.capacities_bytes_per_s)); });
  RC_ASSERT(result.failure + result.output == std::string());
  return result.values;
}

NetworkScript draw_script(bool weighted, double start_s) {
  return random_script(*rc::gen::arbitrary<std::uint64_t>(), {.links = *rc::gen::inRange<std::size_t>(1, 30),
                                                              .steps = *rc::gen::inRange<std::size_t>(1, 200),
                                                              .weighted = weighted,
                                                              .start_s = start_s});
}

RC_GTEST_PROP(Engines, SimGridChangesNoBitOfTheNativeAnswer, ()) {
  const NetworkScript script = draw_script(true, *rc::gen::element(0.0, 0.1, 500 * day_s));
  RC_ASSERT(play_under_simgrid(NetworkKind::Native, script) ==
            play(script, *make_standalone_engine(script.capacities_bytes_per_s)));
}

RC_GTEST_PROP(Engines, NativeAgreesWithStock, ()) {
  const NetworkScript script = draw_script(false, 0);
  RC_ASSERT(first_difference(play_under_simgrid(NetworkKind::Native, script),
                             play_under_simgrid(NetworkKind::Stock, script), 1e-8, 1e-9) == script.flows);
}

RC_GTEST_PROP(Engines, NativeAgreesWithStockOnDay500, ()) {
  constexpr double start_s = 500 * day_s;
  const NetworkScript script = draw_script(false, start_s);
  const auto since_start = [&](NetworkKind kind) {
    std::vector<double> outcomes = play_under_simgrid(kind, script);
    for (double& outcome : outcomes) {
      // Bytes left become the seconds they would take at 1 GB/s, so that one tolerance serves both.
      outcome = outcome > 0 ? outcome - start_s : outcome / 1e9;
    }
    return outcomes;
  };
  RC_ASSERT(first_difference(since_start(NetworkKind::Native), since_start(NetworkKind::Stock), 0, 1e-5) ==
            script.flows);
}

}  // namespace
}  // namespace fleetdrill

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/network/max_min_solver.hpp"
#include "models/network/standalone_engine.hpp"
#include "tests/models/network/reference_network.hpp"

namespace fleetdrill {
namespace {

constexpr double rounding = 1e-9;

NetworkScript draw_script() {
  return random_script(*rc::gen::arbitrary<std::uint64_t>(), {.links = *rc::gen::inRange<std::size_t>(1, 30),
                                                              .steps = *rc::gen::inRange<std::size_t>(1, 150),
                                                              .weighted = *rc::gen::arbitrary<bool>()});
}

/// Knows only the rates that the solver reported as changed, so a change that goes unreported shows.
struct SolverUnderTest {
  std::vector<double> capacities_bytes_per_s;
  MaxMinSolver solver{capacities_bytes_per_s};
  FlowsByNumber flows;
  std::map<std::size_t, double> rates;

  void apply(const NetworkScript::Step& step) {
    using Verb = NetworkScript::Verb;
    const FlowId id(step.subject);
    if (step.verb == Verb::SetCapacity) {
      capacities_bytes_per_s[step.subject] = step.capacity_bytes_per_s;
      solver.set_capacity(LinkId(step.subject), step.capacity_bytes_per_s);
    } else if (step.verb == Verb::Start) {
      flows[step.subject] = step.flow;
      solver.add(id, step.flow.links, step.flow.weight, step.flow.cap_bytes_per_s);
    } else if (flows.contains(step.subject) && step.verb == Verb::Reroute) {
      flows[step.subject].links = step.flow.links;
      solver.reroute(id, step.flow.links);
    } else if (flows.erase(step.subject) > 0) {
      solver.remove(id);
    }
  }

  void solve() {
    for (const FlowId id : solver.solve()) {
      rates[id.index()] = solver.rate_bytes_per_s(id);
    }
  }
};

void after_every_instant(const std::function<void(const SolverUnderTest&)>& check) {
  const NetworkScript script = draw_script();
  SolverUnderTest tested{script.capacities_bytes_per_s};
  for (std::size_t i = 0; i < script.steps.size(); ++i) {
    tested.apply(script.steps[i]);
    if (i + 1 == script.steps.size() || script.steps[i + 1].at_s > script.steps[i].at_s) {
      tested.solve();
      check(tested);
    }
  }
}

/// Rates are max-min fair exactly if they fit, and each flow is at its cap or has a full link on which no
/// flow has a higher rate for its weight.
void check_optimality(const SolverUnderTest& tested) {
  const std::vector<double>& capacities = tested.capacities_bytes_per_s;
  std::vector<double> loads(capacities.size());
  std::vector<double> top_levels(capacities.size());
  for (const auto& [number, flow] : tested.flows) {
    for (const LinkUse& use : flow.links) {
      if (use.coefficient > 0) {
        const std::size_t link = use.link.index();
        loads[link] += use.coefficient * tested.rates.at(number);
        top_levels[link] = std::max(top_levels[link], tested.rates.at(number) / flow.weight);
      }
    }
  }
  for (std::size_t link = 0; link < loads.size(); ++link) {
    RC_ASSERT(loads[link] <= capacities[link] * (1 + rounding));
  }
  for (const auto& [number, flow] : tested.flows) {
    const double rate = tested.rates.at(number);
    const double level = rate / flow.weight;
    const bool has_bottleneck = std::ranges::any_of(flow.links, [&](const LinkUse& use) {
      const std::size_t link = use.link.index();
      return use.coefficient > 0 && loads[link] >= capacities[link] * (1 - rounding) &&
             level >= top_levels[link] * (1 - rounding);
    });
    RC_ASSERT(rate <= flow.cap_bytes_per_s);
    RC_ASSERT(has_bottleneck || rate == flow.cap_bytes_per_s);
  }
}

RC_GTEST_PROP(MaxMinProperties, RatesAreOptimalAfterEveryChange, ()) {
  after_every_instant(check_optimality);
}

RC_GTEST_PROP(MaxMinProperties, RatesMatchASolveFromScratch, ()) {
  after_every_instant([](const SolverUnderTest& tested) {
    for (const auto& [number, expected] : reference_rates(tested.flows, tested.capacities_bytes_per_s)) {
      const double rate = tested.rates.at(number);
      RC_ASSERT(rate == expected || std::abs(rate / expected - 1) <= rounding);
    }
  });
}

RC_GTEST_PROP(FluidProperties, EndTimesMatchAPlainReplay, ()) {
  const NetworkScript script = draw_script();
  const std::vector<double> outcomes = play(script, *make_standalone_engine(script.capacities_bytes_per_s));
  RC_ASSERT(first_difference(outcomes, reference_outcomes(script), 1e-8, 0) == script.flows);
}

RC_GTEST_PROP(FluidProperties, OtherEventsChangeNoBit, ()) {
  const NetworkScript script = draw_script();
  const std::vector<double> outcomes = play(script, *make_standalone_engine(script.capacities_bytes_per_s));
  const auto observed = make_standalone_engine(script.capacities_bytes_per_s);
  for (const double end_s : outcomes) {
    observed->clock().at(std::nextafter(end_s, 0), Rank::Sample, [] {});
  }
  RC_ASSERT(play(script, *observed) == outcomes);
}

}  // namespace
}  // namespace fleetdrill

#include "tests/support/network_script.hpp"

#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

using Verb = NetworkScript::Verb;

class Player {
 public:
  Player(Engine& engine, std::size_t flows) : engine_(engine), ids_(flows), outcomes_(flows) {}

  void apply(const NetworkScript::Step& step) {
    Network& network = engine_.network();
    const std::size_t subject = step.subject;
    if (step.verb == Verb::SetCapacity) {
      network.set_capacity(LinkId(subject), step.capacity_bytes_per_s);
    } else if (step.verb == Verb::Start) {
      ids_[subject] = network.start(step.flow, [this, subject] {
        outcomes_[subject] = engine_.clock().now_s();
        ids_[subject] = {};
      });
    } else if (ids_[subject].valid() && step.verb == Verb::Reroute) {
      network.reroute(ids_[subject], step.flow.links);
    } else if (ids_[subject].valid()) {
      outcomes_[subject] = -network.remaining_bytes(ids_[subject]);
      network.cancel(std::exchange(ids_[subject], {}));
    }
  }

  std::vector<double> outcomes() {
    for (std::size_t flow = 0; flow < ids_.size(); ++flow) {
      if (ids_[flow].valid()) {
        outcomes_[flow] = -engine_.network().remaining_bytes(ids_[flow]);
      }
    }
    return outcomes_;
  }

 private:
  Engine& engine_;
  std::vector<FlowId> ids_;
  std::vector<double> outcomes_;
};

/// The standard fixes this generator's output, but not that of its distributions.
class Dice {
 public:
  Dice(std::uint64_t seed, const ScriptShape& shape) : bits_(seed), shape_(shape) {}

  std::size_t below(std::size_t count) { return bits_() % count; }
  double uniform() { return static_cast<double>(bits_() >> 11U) * 0x1p-53; }
  double capacity_bytes_per_s() {
    return one_of(std::array{0.0, infinity, 1e9, 1e9, 1e9, 2e9, 2e9, 3e9, 1e8, 1e9 * (0.5 + uniform())});
  }

  FlowSpec flow() {
    FlowSpec flow;
    flow.links.resize(below(20) == 0 ? 0 : 1 + below(4));
    for (LinkUse& use : flow.links) {
      use.link = LinkId(below(shape_.links));
      use.coefficient = one_of(std::array{1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 3.0, 0.0});
      use.coefficient *= shape_.weighted ? one_of(std::array{1.0, 1.0, 1.0 / 3, 0.01 + uniform()}) : 1;
    }
    flow.bytes = below(20) == 0 ? 0 : 1e9 * (0.01 + uniform());
    flow.weight = shape_.weighted ? one_of(std::array{1.0, 1.0, 2.0, 0.05 + uniform(), 50.0}) : 1;
    flow.cap_bytes_per_s = below(4) == 0 ? capacity_bytes_per_s() / 4 : infinity;
    return flow;
  }

 private:
  template <std::size_t Count>
  double one_of(const std::array<double, Count>& choices) {
    return choices[below(Count)];
  }

  std::mt19937_64 bits_;
  ScriptShape shape_;
};

}  // namespace

void NetworkScript::add_flow(double at_s, FlowSpec flow) {
  steps.push_back({.at_s = at_s, .verb = Verb::Start, .subject = flows++, .flow = std::move(flow)});
}

void NetworkScript::add_capacity_change(double at_s, std::size_t link, double bytes_per_s) {
  steps.push_back(
      {.at_s = at_s, .verb = Verb::SetCapacity, .subject = link, .capacity_bytes_per_s = bytes_per_s});
}

std::vector<double> play(const NetworkScript& script, Engine& engine) {
  Player player(engine, script.flows);
  for (const NetworkScript::Step& step : script.steps) {
    engine.clock().at(step.at_s, Rank::Action, [&player, &step] { player.apply(step); });
  }
  engine.run_until(script.end_s);
  return player.outcomes();
}

NetworkScript random_script(std::uint64_t seed, const ScriptShape& shape) {
  Dice dice(seed, shape);
  NetworkScript script;
  for (std::size_t link = 0; link < shape.links; ++link) {
    script.capacities_bytes_per_s.push_back(dice.capacity_bytes_per_s());
  }
  double now_s = shape.start_s;
  for (std::size_t step = 0; step < shape.steps; ++step) {
    now_s += dice.below(2) == 0 ? 0 : dice.uniform() * 3 / static_cast<double>(shape.links);
    const std::size_t roll = dice.below(10);
    if (roll < 5 || script.flows == 0) {
      script.add_flow(now_s, dice.flow());
    } else if (roll < 8) {
      const std::size_t link = dice.below(shape.links);
      script.add_capacity_change(now_s, link, dice.capacity_bytes_per_s());
    } else {
      script.steps.push_back({.at_s = now_s,
                              .verb = roll == 8 ? Verb::Cancel : Verb::Reroute,
                              .subject = dice.below(script.flows),
                              .flow = dice.flow()});
    }
  }
  script.end_s = now_s + 20 * dice.uniform();
  return script;
}

std::size_t first_difference(const std::vector<double>& got, const std::vector<double>& expected,
                             double share, double slack) {
  ensure(got.size() == expected.size(), "both engines report every flow");
  std::size_t flow = 0;
  while (flow < got.size() &&
         std::abs(got[flow] - expected[flow]) <= share * std::abs(expected[flow]) + slack) {
    ++flow;
  }
  return flow;
}

}  // namespace fleetdrill

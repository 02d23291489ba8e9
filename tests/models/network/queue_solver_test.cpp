#include "models/network/queue_solver.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "models/core/random.hpp"

namespace fleetdrill {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

LinkUse in_queue(std::size_t link, int queue) { return {LinkId(link), 1, static_cast<QueueIndex>(queue)}; }

void expect_rates(const std::vector<QueueRule>& rules, const std::vector<double>& capacities,
                  const std::vector<FlowSpec>& flows, const std::vector<double>& expected) {
  const QueuePlan plan{{rules}, std::vector<std::uint32_t>(capacities.size())};
  QueueSolver solver(capacities, &plan);
  for (std::size_t i = 0; i < flows.size(); ++i) {
    solver.add(FlowId(i), flows[i].links, flows[i].weight, flows[i].cap_bytes_per_s);
  }
  std::vector<double> rates(flows.size());
  for (const FlowId id : solver.solve()) {
    rates[id.index()] = solver.rate_bytes_per_s(id);
  }
  EXPECT_THAT(rates, Pointwise(DoubleNear(1e-8), expected));
}

TEST(QueueSolver, QueuesShareByWeightHoweverManyFlowsTheyHave) {
  expect_rates({{.weight = 3}, {.weight = 1}}, {120},
               {{{in_queue(0, 0)}}, {{in_queue(0, 1)}}, {{in_queue(0, 1)}}, {{in_queue(0, 1)}}},
               {90, 10, 10, 10});
}

TEST(QueueSolver, WhatAQueueCannotUseGoesToTheOthersByWeight) {
  expect_rates({{.weight = 10}, {.weight = 2}, {.weight = 1}}, {100, 10},
               {{{in_queue(0, 0), in_queue(1, 0)}}, {{in_queue(0, 1)}}, {{in_queue(0, 2)}}}, {10, 60, 30});
}

TEST(QueueSolver, AQueueKeepsWhatOneOfItsFlowsCannotUse) {
  expect_rates({{}, {}}, {100, 10},
               {{{in_queue(0, 0), in_queue(1, 0)}}, {{in_queue(0, 0)}}, {{in_queue(0, 1)}}}, {10, 40, 50});
}

TEST(QueueSolver, PriorityStarvesAllButGuarantees) {
  expect_rates({{.rank = 0}, {.rank = 1}, {.rank = 2, .guarantee = 0.1}}, {100},
               {{{in_queue(0, 0)}}, {{in_queue(0, 1)}}, {{in_queue(0, 2)}}}, {90, 0, 10});
}

TEST(QueueSolver, AGuaranteeIsAFloorAndACapHoldsOnAnIdleLink) {
  expect_rates({{.guarantee = 0.3}, {}}, {100}, {{{in_queue(0, 0)}}, {{in_queue(0, 1)}}}, {50, 50});
  expect_rates({{.guarantee = 0.7}, {}}, {100}, {{{in_queue(0, 0)}}, {{in_queue(0, 1)}}}, {70, 30});
  expect_rates({{.cap = 0.2}}, {100}, {{{in_queue(0, 0)}}, {{in_queue(0, 0)}}}, {10, 10});
}

TEST(QueueSolver, PrioritiesThatFormACircleSettle) {
  expect_rates({{.rank = 0}, {.rank = 1}}, {100, 100, 100},
               {{{in_queue(0, 0), in_queue(1, 1)}},
                {{in_queue(1, 0), in_queue(2, 1)}},
                {{in_queue(2, 0), in_queue(0, 1)}}},
               {50, 50, 50});
}

TEST(QueueSolver, WithheldTrafficCountsAgainstItsOwnQueue) {
  const QueuePlan plan{{{{}, {}}}, {0}};
  QueueSolver solver({100}, &plan);
  solver.add(FlowId(0), std::vector{in_queue(0, 0)}, 1, infinity);
  solver.add(FlowId(1), std::vector{in_queue(0, 1)}, 1, infinity);
  solver.withhold(LinkId(0), 0, 20);
  solver.solve();
  EXPECT_NEAR(solver.rate_bytes_per_s(FlowId(0)), 30, 1e-9);
  EXPECT_NEAR(solver.rate_bytes_per_s(FlowId(1)), 50, 1e-9);
}

/// Random links and flows that change one step at a time. It knows only the rates reported as changed.
class RandomCase {
 public:
  RandomCase(std::uint64_t seed, bool keeps_queues) : stream_(seed), keeps_queues_(keeps_queues) {
    const std::size_t queues = 2 + below(3);
    for (std::size_t queue = 0; queue < queues; ++queue) {
      plan_.schedulers[0].push_back({.rank = static_cast<int>(std::min<std::size_t>(below(5), 2)),
                                     .weight = pick({1, 1, 2, 7}),
                                     .guarantee = pick({0, 0, 0.1, 0.25}),
                                     .cap = pick({1, 1, 1, 0.6, 0.3})});
    }
    capacities_.resize(2 + below(10));
    std::ranges::generate(capacities_, [this] { return pick({100, 100, 100, 400, 37, 25}); });
    plan_.scheduler_of_link.resize(capacities_.size());
    solver_ = QueueSolver(capacities_, &plan_);
  }

  void change_and_solve() {
    const std::size_t number = below(20);
    if (below(8) == 0) {
      const std::size_t link = below(capacities_.size());
      solver_.set_capacity(LinkId(link), capacities_[link] = pick({0, 50, 100, infinity}));
    } else if (!flows_.contains(number)) {
      flows_[number] = {.links = draw_links(), .cap_bytes_per_s = pick({1e4, 1e4, 1e4, 12})};
      solver_.add(FlowId(number), flows_[number].links, 1, flows_[number].cap_bytes_per_s);
    } else if (below(3) == 0) {
      solver_.set_cap(FlowId(number), flows_[number].cap_bytes_per_s = pick({0, 5, 30, 1e4}));
    } else if (below(2) == 0) {
      solver_.reroute(FlowId(number), flows_[number].links = draw_links());
    } else {
      flows_.erase(number);
      solver_.remove(FlowId(number));
    }
    for (const FlowId id : solver_.solve()) {
      rates_[id.index()] = solver_.rate_bytes_per_s(id);
    }
  }

  /// Every flow is at its cap, or is among the fastest of a queue that may have no more.
  [[nodiscard]] bool is_fair() const {
    return std::ranges::all_of(flows_, [this](const auto& entry) {
      const double rate = rates_.at(entry.first);
      const std::vector<LinkUse>& links = entry.second.links;
      return std::ranges::all_of(links, [&](const LinkUse& use) { return keeps_to_rules(use); }) &&
             (rate >= entry.second.cap_bytes_per_s - slack ||
              std::ranges::any_of(links, [&](const LinkUse& use) { return holds_back(use, rate); }));
    });
  }

  [[nodiscard]] std::uint64_t unsettled_solves() const { return solver_.unsettled_solves(); }

 private:
  static constexpr double slack = 1e-6;

  std::size_t below(std::size_t count) { return stream_.below(draws_++, count); }
  double pick(const std::vector<double>& choices) { return choices[below(choices.size())]; }

  std::vector<LinkUse> draw_links() {
    std::vector<LinkUse> links(1 + below(4));
    std::size_t queue = below(rules().size());
    for (LinkUse& use : links) {
      use = {LinkId(below(capacities_.size())), pick({1, 1, 1, 0.5, 2}), static_cast<QueueIndex>(queue)};
      queue = keeps_queues_ || below(3) != 0 ? queue : 0;
    }
    return links;
  }

  [[nodiscard]] const std::vector<QueueRule>& rules() const { return plan_.schedulers[0]; }

  [[nodiscard]] std::vector<double> loads_on(LinkId link) const {
    std::vector<double> loads(rules().size());
    for (const auto& [number, flow] : flows_) {
      for (const LinkUse& use : flow.links) {
        loads[use.queue] += use.link == link ? use.coefficient * rates_.at(number) : 0;
      }
    }
    return loads;
  }

  [[nodiscard]] bool keeps_to_rules(const LinkUse& use) const {
    const std::vector<double> loads = loads_on(use.link);
    const double capacity = capacities_[use.link.index()];
    return std::accumulate(loads.begin(), loads.end(), 0.0) <= capacity + slack &&
           loads[use.queue] <= rules()[use.queue].cap * capacity + slack;
  }

  [[nodiscard]] bool holds_back(const LinkUse& use, double rate) const {
    for (const auto& [number, flow] : flows_) {
      for (const LinkUse& other : flow.links) {
        if (other.link == use.link && other.queue == use.queue && rates_.at(number) > rate + slack) {
          return false;
        }
      }
    }
    const std::vector<double> loads = loads_on(use.link);
    const double capacity = capacities_[use.link.index()];
    const QueueRule& own = rules()[use.queue];
    if (capacity == infinity || loads[use.queue] >= own.cap * capacity - slack) {
      return capacity != infinity;
    }
    for (std::size_t queue = 0; queue < loads.size(); ++queue) {
      const QueueRule& rule = rules()[queue];
      const bool earned =
          rule.rank < own.rank || loads[queue] <= rule.guarantee * capacity + slack ||
          (rule.rank == own.rank && loads[queue] / rule.weight <= loads[use.queue] / own.weight + slack);
      if (!earned) {
        return false;
      }
    }
    return loads[use.queue] >= own.guarantee * capacity - slack &&
           std::accumulate(loads.begin(), loads.end(), 0.0) >= capacity - slack;
  }

  RandomStream stream_;
  bool keeps_queues_;
  std::uint64_t draws_ = 0;
  QueuePlan plan_{{{}}, {}};
  std::vector<double> capacities_;
  QueueSolver solver_{{}};
  std::map<std::size_t, FlowSpec> flows_;
  std::map<std::size_t, double> rates_;
};

TEST(QueueSolver, RandomCasesMeetEachLinksFairnessConditionsAfterEveryChange) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    RandomCase tested(seed, seed % 2 == 0);
    for (int step = 0; step < 50; ++step) {
      tested.change_and_solve();
      if (tested.unsettled_solves() > 0 || !tested.is_fair()) {
        ADD_FAILURE() << "seed " << seed << ", step " << step << ", unsettled " << tested.unsettled_solves();
        break;
      }
    }
  }
}

}  // namespace
}  // namespace fleetdrill

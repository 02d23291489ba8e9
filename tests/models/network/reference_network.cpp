#include "tests/models/network/reference_network.hpp"

#include <algorithm>

namespace fleetdrill {
namespace {

using Rates = std::map<std::size_t, double>;

/// The rate over weight at which each link fills, if all flows without a rate rise together.
std::vector<double> fill_levels(const FlowsByNumber& flows, const Rates& rates, std::vector<double> room) {
  std::vector<double> pulls(room.size());
  for (const auto& [number, flow] : flows) {
    for (const LinkUse& use : flow.links) {
      if (!rates.contains(number)) {
        pulls[use.link.index()] += use.coefficient * flow.weight;
      } else if (use.coefficient > 0) {
        room[use.link.index()] -= use.coefficient * rates.at(number);
      }
    }
  }
  for (std::size_t link = 0; link < room.size(); ++link) {
    room[link] /= pulls[link];
  }
  return room;
}

double highest_level(const FlowSpec& flow, const std::vector<double>& link_levels) {
  double level = flow.cap_bytes_per_s / flow.weight;
  for (const LinkUse& use : flow.links) {
    if (use.coefficient > 0) {
      level = std::min(level, link_levels[use.link.index()]);
    }
  }
  return level;
}

struct Replay {
  std::vector<double> capacities_bytes_per_s;
  std::vector<double> outcomes;
  FlowsByNumber flows;
  double now_s = 0;

  void end(std::size_t number, double outcome) {
    outcomes[number] = outcome;
    flows.erase(number);
  }

  void advance_to(double time_s) {
    while (now_s < time_s) {
      const Rates rates = reference_rates(flows, capacities_bytes_per_s);
      Rates ends_s;
      double next_s = time_s;
      for (const auto& [number, flow] : flows) {
        ends_s[number] = now_s + flow.bytes / rates.at(number);
        next_s = std::min(next_s, ends_s[number]);
      }
      for (const auto& [number, end_s] : ends_s) {
        if (end_s <= next_s) {
          end(number, end_s);
        } else {
          flows[number].bytes -= rates.at(number) * (next_s - now_s);
        }
      }
      now_s = next_s;
    }
  }

  void apply(const NetworkScript::Step& step) {
    using Verb = NetworkScript::Verb;
    if (step.verb == Verb::SetCapacity) {
      capacities_bytes_per_s[step.subject] = step.capacity_bytes_per_s;
    } else if (step.verb == Verb::Start) {
      flows[step.subject] = step.flow;
      if (step.flow.bytes == 0 ||
          reference_rates({{0, step.flow}}, capacities_bytes_per_s).at(0) == infinity) {
        end(step.subject, now_s);
      }
    } else if (flows.contains(step.subject) && step.verb == Verb::Reroute) {
      flows[step.subject].links = step.flow.links;
    } else if (flows.contains(step.subject)) {
      end(step.subject, -flows[step.subject].bytes);
    }
  }
};

}  // namespace

Rates reference_rates(const FlowsByNumber& flows, const std::vector<double>& capacities_bytes_per_s) {
  Rates rates;
  while (rates.size() < flows.size()) {
    const std::vector<double> link_levels = fill_levels(flows, rates, capacities_bytes_per_s);
    std::vector<std::pair<double, std::size_t>> candidates;
    for (const auto& [number, flow] : flows) {
      if (!rates.contains(number)) {
        candidates.emplace_back(highest_level(flow, link_levels), number);
      }
    }
    const auto [level, number] = std::ranges::min(candidates);
    rates[number] = level * flows.at(number).weight;
  }
  return rates;
}

std::vector<double> reference_outcomes(const NetworkScript& script) {
  Replay replay{script.capacities_bytes_per_s, std::vector<double>(script.flows)};
  for (const NetworkScript::Step& step : script.steps) {
    replay.advance_to(step.at_s);
    replay.apply(step);
  }
  replay.advance_to(script.end_s);
  for (const auto& [number, flow] : replay.flows) {
    replay.outcomes[number] = -flow.bytes;
  }
  return replay.outcomes;
}

}  // namespace fleetdrill

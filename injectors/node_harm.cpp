#include "injectors/node_harm.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "injectors/fault_kind.hpp"
#include "models/core/unit_poisson.hpp"

namespace fleetdrill {
namespace {

/// Assumed: a new cable works at its full rate until the node's settings are applied to it.
constexpr double link_set_up_s = minute_s;

/// Candidates come at the full rate from time 0, whatever the policy does. One is a crash only if the origin
/// is there by then, the node is up, and a draw of its own falls below the share of the rate that applies
/// just then.
struct ThinnedCrashes {
  NodeHarm harm;
  ImpairmentId origin;
  RandomStream stream;
  NodeHarm::Load load;

  void await_candidate(Injector& injector, double after) const {
    const double position = UnitPoisson(stream).next_after(after);
    const double time_s = position * harm.fails_every_s;
    if (time_s >= injector.duration_s()) {
      return;
    }
    injector.clock().at(time_s, Rank::FaultStart, [crashes = *this, &injector, position] {
      if (injector.state()[crashes.origin].active()) {
        crashes.try_candidate(injector, position);
        crashes.await_candidate(injector, position);
      }
    });
  }

  void try_candidate(Injector& injector, double position) const {
    const TrueState& state = injector.state();
    const Part node = state[origin].part;
    const RandomStream own = stream.fork("candidates").fork(std::bit_cast<std::uint64_t>(position));
    const double age_s = state.now_s() - state[origin].start_s;
    const double built = age_s < harm.builds_over_s ? age_s / harm.builds_over_s : 1;
    const bool is_down = std::ranges::any_of(
        state.active_on(node), [&state](ImpairmentId id) { return state[id].effect == Effect::Crash; });
    if (is_down || own.fork("kept").uniform(0) >= built * (load ? load() : 1)) {
      return;
    }
    const Part part = harm.xid != 0 ? some_gpu(injector.topology(), node.node(), own) : node;
    const EventId event = injector.log_sequel("relapse", {.part = part, .event = state[origin].event},
                                              harm.xid != 0 ? fmt::format("Xid {}", harm.xid) : "");
    injector.impair({.effect = Effect::Crash,
                     .part = part,
                     .xid = harm.xid,
                     .relapse_of = origin,
                     .remedy = std::min(remedy_for_xid(harm.xid), Remedy::Reboot),
                     .stream = own,
                     .event = event});
  }
};

void add_symptom(Injector& injector, Impairment origin, Effect effect, Part part, double amount) {
  origin.effect = effect;
  origin.part = part;
  origin.amount = amount;
  injector.impair(origin);
}

/// Of those on the node with this event.
bool has_active(const TrueState& state, NodeId node, EventId event, Part part) {
  return std::ranges::any_of(state.active_on(Part(node)), [&](ImpairmentId id) {
    return state[id].event == event && state[id].part == part;
  });
}

/// Replacing the cable does not help for long.
void slow_new_cable(Injector& injector, ImpairmentId ended) {
  const Impairment& old = injector.state()[ended];
  const NodeId node = node_of(injector.topology(), old.part);
  if (old.effect != Effect::Capacity || !node.valid() ||
      !has_active(injector.state(), node, old.event, Part(node))) {
    return;
  }
  injector.clock().at(injector.clock().now_s() + link_set_up_s, Rank::FaultStart, [&injector, ended, node] {
    Impairment again = injector.state()[ended];
    if (has_active(injector.state(), node, again.event, Part(node)) &&
        !has_active(injector.state(), node, again.event, again.part)) {
      again.end_s = infinity;
      injector.impair(again);
    }
  });
}

}  // namespace

void NodeHarm::prepare(Injector& injector) const {
  if (kind == Kind::SlowLinks) {
    injector.state().ended().subscribe([&injector](ImpairmentId id) { slow_new_cable(injector, id); });
  }
}

ImpairmentId NodeHarm::inflict(Injector& injector, const Impairment& origin, Load load) const {
  const Topology& topology = injector.topology();
  const ImpairmentId id = injector.impair(origin);
  if (kind == Kind::Blind) {
    add_symptom(injector, origin, Effect::Blind, origin.part, 0);
  } else if (kind == Kind::Crashes) {
    ThinnedCrashes{*this, id, origin.stream.fork(name_of(topology, origin.part)), std::move(load)}
        .await_candidate(injector, injector.clock().now_s() / fails_every_s);
  }
  for (const GpuId gpu : gpus_of(topology, origin.part)) {
    if (kind == Kind::Slow) {
      add_symptom(injector, origin, Effect::Speed, Part(gpu), share);
    }
    for (const CableId cable :
         kind == Kind::SlowLinks ? topology.nic_cables_of(gpu) : std::vector<CableId>()) {
      // GPUs may share a NIC.
      if (topology[cable].gpu == gpu) {
        add_symptom(injector, origin, Effect::Capacity, Part(cable), share);
      }
    }
  }
  return id;
}

std::string NodeHarm::describe() const {
  switch (kind) {
    case Kind::Slow:
      return "speed " + format_quantity(share, Dimension::Share);
    case Kind::SlowLinks:
      return "links at " + format_quantity(share, Dimension::Share);
    case Kind::Crashes:
      return "crashes every " + format_quantity(fails_every_s, Dimension::Time);
    case Kind::Blind:
      return "blind";
    case Kind::None:
      break;
  }
  return "harmless";
}

std::vector<Param> node_harm_params(std::string_view effect_help) {
  return {
      {"effect", ParamType::Choice, effect_help, "", {}, {"none", "slow", "slow_links", "crashes", "blind"}},
      {"to", ParamType::Share,
       "The share that is left of the GPUs' speed under `slow`, or of the NICs' capacity under `slow_links`. "
       "Default: 90% and 50% (assumed)",
       "", some_of_whole},
      {"fails_every",
       ParamType::Time,
       "For `crashes`: the mean time to the node's next one, on top of its other faults (assumed)",
       "30d",
       {.low = 1e-3}},
      {"builds_over", ParamType::Time, "For `crashes`: their rate rises evenly from 0 over this time", "0s"},
      {"xid",
       ParamType::Integer,
       "For `crashes`: what one of the GPUs reports. With 0 the whole node dies (assumed)",
       "119",
       {0, 999}},
  };
}

NodeHarm read_node_harm(const Fields& fields, std::string_view default_effect) {
  using enum NodeHarm::Kind;
  NodeHarm harm{.kind = static_cast<NodeHarm::Kind>(fields.choice("effect", default_effect))};
  const auto refuse_unless = [&](bool applies, std::string_view key, std::string_view effects) {
    if (!applies && fields.has(key)) {
      fields.reject(key, fmt::format("it needs the 'effect' {}, and this one is {}", effects,
                                     fields.has("effect") ? fields.text("effect") : default_effect));
    }
  };
  const bool slows = harm.kind == Slow || harm.kind == SlowLinks;
  refuse_unless(slows, "to", "slow or slow_links");
  for (const std::string_view key : {"fails_every", "builds_over", "xid"}) {
    refuse_unless(harm.kind == Crashes, key, "crashes");
  }
  if (slows) {
    harm.share = fields.number("to", harm.kind == Slow ? "90%" : "50%");
  } else if (harm.kind == Crashes) {
    harm.fails_every_s = fields.number("fails_every");
    harm.builds_over_s = fields.number("builds_over");
    harm.xid = fields.integer("xid") != 0 ? read_crash_xid(fields) : 0;
  }
  return harm;
}

}  // namespace fleetdrill

#include "models/operations/job_recovery.hpp"

#include <algorithm>
#include <utility>

namespace fleetdrill {
namespace {

/// The nodes that may be unable to work while the part is dead.
std::set<NodeId> nodes_cut_off(const Topology& topology, Part part) {
  if (const NodeId node = node_of(topology, part); node.valid()) {
    return {node};
  }
  std::set<NodeId> nodes;
  if (part.device().valid()) {
    for (const CableId cable : topology[part.device()].nic_cables) {
      nodes.insert(node_of(topology, Part(cable)));
    }
  }
  return nodes;
}

}  // namespace

JobRecovery::JobRecovery(const Fleet& fleet, TrainingJob& job, const ActionTimes& times, RepairShop& shop,
                         Cordon cordon)
    : fleet_(fleet),
      job_(job),
      times_(times),
      shop_(shop),
      cordon_(std::move(cordon)),
      timer_(fleet.clock),
      advance_(fleet.clock, Rank::Action, [this] { advance(); }) {
  job.went_down().subscribe([this](EventId /*event*/) { advance_.request(); });
  job.corrupted().subscribe([this](const Corruption& corruption) { last_corruption_ = corruption; });
}

EventId JobRecovery::log(ActionKind kind, EventId cause) {
  return fleet_.timeline.add({EventKind::Action, std::string(action_name(kind)), job_.name(), cause});
}

void JobRecovery::request(const Action& action) {
  const Pending pending{action.cause, fleet_.clock.now_s()};
  switch (action.kind) {
    case ActionKind::Stop:
      job_.stop(log(action.kind, action.cause));
      break;
    case ActionKind::Drain:
      job_.drain(log(action.kind, action.cause));
      break;
    case ActionKind::Diagnose:
      diagnosis_ = diagnosis_.value_or(pending);
      break;
    case ActionKind::SkipDiagnosis:
      skip_diagnosis(action);
      break;
    case ActionKind::Replay:
      replay_ = replay_.value_or(pending);
      break;
    case ActionKind::Restart:
      restart_ = restart_.value_or(pending);
      break;
    case ActionKind::Cordon:
      break;
  }
  advance_.request();
}

/// Evidence from after the job's death does not explain it, so then the diagnosis goes on.
void JobRecovery::skip_diagnosis(const Action& action) {
  if (!diagnosis_ || diagnosis_->since_s < action.evidence_s) {
    return;
  }
  log(action.kind, action.cause);
  diagnosis_.reset();
  if (examining_ == ActionKind::Diagnose) {
    examining_.reset();
    timer_.cancel();
  }
}

void JobRecovery::evict_when_down(NodeId node, EventId cordon) {
  to_evict_[node] = cordon;
  advance_.request();
}

void JobRecovery::advance() {
  if (!job_.is_down() || examining_) {
    return;
  }
  if (diagnosis_) {
    examine(ActionKind::Diagnose, diagnosis_, &JobRecovery::conclude_diagnosis);
    return;
  }
  if (replay_) {
    examine(ActionKind::Replay, replay_, &JobRecovery::conclude_replay);
    return;
  }
  if (!restart_) {
    return;
  }
  for (const auto& [node, cordon] : std::exchange(to_evict_, {})) {
    short_since_s_ = vacant_slots_.empty() ? fleet_.clock.now_s() : short_since_s_;
    vacant_slots_[*job_.placement().slot_of(node)] = cordon;
    job_.give_up(node);
  }
  if (fill_vacancies()) {
    swapped_s_ = fleet_.clock.now_s() + times_.swap_s;
  }
  timer_.cancel();
  if (!vacant_slots_.empty()) {
    job_.spend_downtime_on(LedgerEntry::Waiting);
  } else if (fleet_.clock.now_s() < swapped_s_) {
    job_.spend_downtime_on(LedgerEntry::Recovering);
    timer_.at(swapped_s_, Rank::Action, [this] { advance(); });
  } else {
    job_.restart(log(ActionKind::Restart, std::exchange(restart_, std::nullopt)->cause));
  }
}

void JobRecovery::examine(ActionKind kind, std::optional<Pending>& pending, void (JobRecovery::*conclude)()) {
  examining_ = kind;
  log(kind, pending->cause);
  job_.spend_downtime_on(LedgerEntry::Recovering);
  timer_.after(times_.diagnose_s, Rank::Action, [this, &pending, conclude] {
    (this->*conclude)();
    pending.reset();
    examining_.reset();
    advance();
  });
}

void JobRecovery::condemn(NodeId node, const char* test, EventId fault) {
  cordon_(node, fleet_.timeline.add({EventKind::Signal, test, fleet_.topology.name_of(node), fault}));
}

/// It finds what is dead or flapping, but not what is slow or silently wrong.
void JobRecovery::conclude_diagnosis() {
  const TrueState& state = fleet_.state;
  for (const Effect effect : {Effect::Crash, Effect::Capacity}) {
    for (const ImpairmentId id : state.active(effect)) {
      if (!state[id].is_outage()) {
        continue;
      }
      for (const NodeId node : nodes_cut_off(fleet_.topology, state[id].part)) {
        if (job_.placement().slot_of(node) && std::ranges::count(state.outages_of(node), id) > 0) {
          condemn(node, "diagnosis_failed", state[id].event);
          admit_if_outside_nodes(id);
        }
      }
    }
  }
  for (const LinkId link : job_.fatal_links()) {
    if (const ImpairmentId id = state.worst_on(link); id.valid() && state[id].is_outage()) {
      admit_if_outside_nodes(id);
    }
  }
}

void JobRecovery::admit_if_outside_nodes(ImpairmentId id) {
  const Part part = fleet_.state[id].part;
  if (!node_of(fleet_.topology, part).valid()) {
    shop_.admit_part(part, fleet_.state[id].event);
  }
}

void JobRecovery::conclude_replay() {
  job_.roll_back_to_clean(replay_->cause);
  conclude_diagnosis();
  if (!last_corruption_) {
    return;
  }
  const Impairment& source = fleet_.state[std::exchange(last_corruption_, std::nullopt)->source];
  const bool repaired_since = source.needs_repair() && !source.active();
  if (job_.placement().uses(source.part) && !repaired_since) {
    condemn(node_of(fleet_.topology, source.part), "replay_differed", source.event);
  }
}

bool JobRecovery::fill_vacancies() {
  bool filled = false;
  for (const auto& [slot, cordon] : std::map(vacant_slots_)) {
    const NodeId vacated = job_.placement().nodes()[slot];
    if (const NodeId node = healthy_replacement(vacated); node.valid()) {
      fleet_.timeline.add({EventKind::Action, "swap", fleet_.topology.name_of(node), cordon,
                           "in place of " + fleet_.topology.name_of(vacated)});
      job_.fill(slot, node);
      vacant_slots_.erase(slot);
      filled = true;
    }
  }
  return filled;
}

/// Like a scheduler's prolog, it checks a node's ports before handing it to a job.
NodeId JobRecovery::healthy_replacement(NodeId vacated) {
  for (NodeId node = fleet_.allocator.nearest_free(vacated); node.valid();
       node = fleet_.allocator.nearest_free(vacated)) {
    const TrueState::Impairments outages = fleet_.state.outages_of(node);
    if (outages.empty()) {
      return node;
    }
    condemn(node, "health_check_failed", fleet_.state[outages.front()].event);
  }
  return {};
}

}  // namespace fleetdrill

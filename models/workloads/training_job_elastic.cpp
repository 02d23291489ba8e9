#include <algorithm>

#include <fmt/format.h>

#include "models/workloads/training_job.hpp"

namespace fleetdrill {

bool TrainingJob::drop_after_step(NodeId node, EventId cause) {
  if (!is_elastic() || !node.valid()) {
    return false;
  }
  const std::optional<int> group = roster_.group_of(node);
  if (!group || roster_.is_out(*group)) {
    return true;
  }
  if (!(is_working() || suspects_) || !roster_.can_spare({*group})) {
    return false;
  }
  roster_.leave(*group, {cause});
  request_pause();
  return true;
}

bool TrainingJob::drop_now(NodeId node, EventId cause) {
  // A failed check means that the weights may be wrong, and only a rollback mends that.
  if (state_ == State::Checking || !drop_after_step(node, cause)) {
    return false;
  }
  const std::optional<int> group = roster_.group_of(node);
  if (!group || roster_.is_out(*group)) {
    return true;
  }
  if (suspects_ && !suspects_->empty() && !blame_suspects(cause)) {
    return false;
  }
  if (!roster_.can_spare({*group})) {
    return false;
  }
  roster_.leave(*group, {cause});
  begin_regrouping(false);
  return true;
}

/// False if there are none, or too many.
bool TrainingJob::blame_suspects(EventId cause) {
  if (!suspects_ || suspects_->empty()) {
    return false;
  }
  if (!roster_.can_spare(*suspects_)) {
    roster_.cancel_leaving();
  }
  if (!roster_.can_spare(*suspects_)) {
    return false;
  }
  for (const int group : *suspects_) {
    roster_.leave(group, {cause, true});
  }
  return true;
}

bool TrainingJob::leave_out(const std::set<int>& groups, EventId cause) {
  if (!is_elastic() || !roster_.can_spare(groups)) {
    return false;
  }
  for (const int group : groups) {
    roster_.leave(group, {cause});
  }
  for (const ReplicaDrop& drop : drop_leavers()) {
    dropped_.notify(drop);
  }
  return true;
}

void TrainingJob::rejoin(int group, EventId cause) {
  roster_.join(group, cause);
  if (is_down()) {
    admit_joiners();
  } else {
    request_pause();
  }
}

void TrainingJob::begin_regrouping(bool admits) {
  enter(State::Regrouping, LedgerEntry::Recovering);
  abandon_step();
  ledger_.lose_partial_step();
  // Always from an event of its own, since it replaces the stepper, which may be the caller.
  activity_.after(admits && plan_.elastic ? plan_.elastic->join_s : 0, Rank::Action,
                  [this, admits] { regroup(admits); });
}

void TrainingJob::regroup(bool admits) {
  EventId cause = admits ? admit_joiners() : EventId();
  const std::vector<ReplicaDrop> drops = drop_leavers();
  cause = drops.empty() ? cause : drops.back().event;
  fit_to_nodes();
  fatal_links_.clear();
  for (const ReplicaDrop& drop : drops) {
    dropped_.notify(drop);
  }
  if (!hang_if_crashed()) {
    announce_running(cause);
  }
  if (const auto failure = std::ranges::find_if(drops, &ReplicaDrop::failed); failure != drops.end()) {
    died_.notify(failure->event);
  }
}

// Reports read "N of M" from the last clause of these two events' details, also in stored records.
std::vector<ReplicaDrop> TrainingJob::drop_leavers() {
  std::vector<ReplicaDrop> drops;
  for (const auto& [group, move] : roster_.let_leave()) {
    const NodeId first = roster_.placement().nodes()[roster_[group].slots.front()];
    const EventId event = log("replicas_dropped", move.cause,
                              fmt::format("those with {}; {} of {} are left", fleet_.topology.name_of(first),
                                          roster_.active_replicas(), roster_.all_replicas()));
    drops.push_back({group, event, move.failed, fatal_links_});
    report_.count_drop(roster_.active_share());
    checkpointer_.abandon_writes();
    nodes_changed_ = true;
  }
  return drops;
}

EventId TrainingJob::admit_joiners() {
  EventId event;
  for (const auto& [group, move] : roster_.let_join()) {
    event = log("replicas_joined", move.cause,
                fmt::format("{} of {} take part", roster_.active_replicas(), roster_.all_replicas()));
    nodes_changed_ = true;
  }
  return event;
}

}  // namespace fleetdrill

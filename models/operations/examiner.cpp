#include "models/operations/examiner.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace fleetdrill {

Examiner::Examiner(const Site& site, RepairShop& shop, Cordon cordon)
    : site_(site), fleet_(site.fleet), shop_(shop), cordon_(std::move(cordon)) {}

bool Examiner::misses(ImpairmentId id, double chance) {
  const Impairment& fault = fleet_.state[id];
  if (chance == 0 || fault.stream.fork("examinations").uniform(tests_[id]++) >= chance) {
    return false;
  }
  ++site_.tally.failed_actions;
  site_.log("missed", fault.part, fault.event);
  return true;
}

void Examiner::condemn(NodeId node, const char* test, EventId fault, std::optional<Rung> rung) {
  cordon_(node, {fleet_.timeline.add({EventKind::Signal, test, fleet_.topology.name_of(node), fault}), rung});
}

void Examiner::diagnose(std::span<const NodeId> nodes, const std::vector<LinkId>& fatal_links) {
  const TrueState& state = fleet_.state;
  std::vector<bool> examined(fleet_.topology.nodes().size());
  for (const NodeId node : nodes) {
    examined[node.index()] = true;
  }
  // With the nodes that each keeps from working.
  std::map<ImpairmentId, std::vector<NodeId>> outages;
  for (const Effect effect : {Effect::Crash, Effect::Capacity}) {
    for (const ImpairmentId id : state.active(effect)) {
      for (const NodeId node :
           state[id].is_outage() ? nodes_behind(fleet_.topology, state[id].part) : std::set<NodeId>()) {
        if (examined[node.index()] && std::ranges::count(state.outages_of(node), id) > 0) {
          outages[id].push_back(node);
        }
      }
    }
  }
  for (const LinkId link : fatal_links) {
    if (const ImpairmentId id = state.worst_on(link); id.valid() && state[id].is_outage()) {
      outages.try_emplace(id);
    }
  }
  for (const auto& [id, cut_off] : outages) {
    if (misses(id, site_.procedures.diagnose_fails)) {
      continue;
    }
    for (const NodeId node : cut_off) {
      condemn(node, "diagnosis_failed", state[id].event);
    }
    admit_if_outside_nodes(id);
  }
}

void Examiner::admit_if_outside_nodes(ImpairmentId id) {
  const Part part = fleet_.state[id].part;
  if (!node_of(fleet_.topology, part).valid()) {
    shop_.admit_if_broken(part, fleet_.state[id].event);
  }
}

void Examiner::find_culprit(const TrainingJob& job, const Corruption& corruption) {
  if (job.placement().uses(fleet_.state[corruption.source].part)) {
    find_culprit(corruption.source);
  }
}

void Examiner::find_culprit(ImpairmentId corrupter) {
  const Impairment& source = fleet_.state[corrupter];
  const bool repaired_since = source.needs_repair() && !source.active();
  if (!repaired_since && !misses(corrupter, site_.procedures.replay_fails)) {
    condemn(node_of(fleet_.topology, source.part), "replay_differed", source.event, Rung::Replace);
  }
}

bool Examiner::passes_health_check(NodeId node) {
  const TrueState::Impairments outages = fleet_.state.outages_of(node);
  if (!outages.empty()) {
    condemn(node, "health_check_failed", fleet_.state[outages.front()].event);
  }
  return outages.empty();
}

}  // namespace fleetdrill

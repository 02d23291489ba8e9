#include "viz/study/fault_chains.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "viz/study/chain_costs.hpp"
#include "viz/study/study.hpp"

namespace fleetdrill {
namespace {

/// Something is wrong, or somebody acts on a belief that it is. A job's own start is neither.
bool makes_incident(const Event& event) {
  return event.kind == EventKind::Fault || event.kind == EventKind::Decision ||
         event.kind == EventKind::Action ||
         (event.kind == EventKind::JobState && (event.what == "hung" || event.what == "died"));
}

bool strike_together(const Event& first, const Event& second) {
  return first.kind == EventKind::Fault && second.kind == EventKind::Fault && first.what == second.what &&
         first.time_s == second.time_s;
}

void gather(const std::vector<Event>& events, RunChains& traced) {
  std::vector<std::size_t> roots(events.size());
  std::vector<bool> is_incident(events.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    roots[index] = events[index].cause.valid() ? roots[events[index].cause.index()] : index;
    is_incident[roots[index]] = is_incident[roots[index]] || makes_incident(events[index]);
  }
  traced.chain_of.resize(events.size());
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    if (is_incident[index]) {
      if (traced.chains.empty() ||
          !strike_together(events[traced.chains.back().events.front()], events[index])) {
        traced.chains.push_back({.start_s = events[index].time_s});
      }
      traced.chain_of[index] = static_cast<std::uint32_t>(traced.chains.size() - 1);
      traced.chains.back().faults_at_start += events[index].kind == EventKind::Fault ? 1 : 0;
    }
    traced.chain_of[index] = traced.chain_of[roots[index]];
    if (const auto chain = traced.chain_of[index]) {
      traced.chains[*chain].events.push_back(index);
    }
  }
}

void mark_milestones(const std::vector<Event>& events, FaultChain& chain) {
  for (const std::uint32_t index : chain.events) {
    const Event& event = events[index];
    if (event.kind == EventKind::Signal) {
      chain.signal = chain.signal.value_or(index);
    } else if (event.kind == EventKind::Decision) {
      chain.decision = chain.decision.value_or(index);
    } else if (event.kind == EventKind::Action) {
      chain.action = chain.action.value_or(index);
    } else if (event.kind == EventKind::Fault && event.what == "cleared") {
      chain.cleared = index;
    }
  }
}

}  // namespace

double lost_training_gpu_hours(const StudyPolicy& policy) {
  double gpu_hours = 0;
  for (std::size_t workload = 0; workload < policy.workloads.size(); ++workload) {
    const StudyWorkload& job = policy.workloads[workload];
    for (const StudyLedgerEntry& entry : job.ledger) {
      if (is_lost_time(entry.name) && !policy.first.chains.phases[workload].empty()) {
        gpu_hours += entry.time_s.front().value_or(0) * job.gpus / hour_s;
      }
    }
  }
  return gpu_hours;
}

RunChains trace_chains(const StudyPolicy& policy) {
  RunChains traced;
  gather(policy.first.events, traced);
  for (FaultChain& chain : traced.chains) {
    mark_milestones(policy.first.events, chain);
  }
  for (const AilmentSpan& span : policy.first.past.ailments()) {
    if (span.end_s == infinity && span.event.index() < traced.chain_of.size() &&
        traced.chain_of[span.event.index()]) {
      traced.chains[*traced.chain_of[span.event.index()]].cleared.reset();
    }
  }
  add_chain_costs(policy, traced);
  traced.by_cost.resize(traced.chains.size());
  std::iota(traced.by_cost.begin(), traced.by_cost.end(), 0);
  std::ranges::stable_sort(traced.by_cost, std::greater(), [&](std::uint32_t position) {
    const FaultChain& chain = traced.chains[position];
    return std::tuple(chain.gpu_hours, chain.batch_jobs_hit, chain.unserved_requests);
  });
  return traced;
}

}  // namespace fleetdrill

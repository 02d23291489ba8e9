#include "models/incidents/incident_case.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "models/operations/operations.hpp"
#include "models/state/plant_symptom.hpp"

namespace fleetdrill {
namespace {

/// Assumed: people blame an update that is this recent.
constexpr double change_suspected_s = day_s;

/// Any dashboard shows it.
bool is_plain(const Impairment& fault) { return fault.is_outage() || is_plant_loss(fault.effect); }

/// From the fault if there is one, so that its people are as quick under every policy.
RandomStream stream_for(const IncidentSetting& setting, const Clue& clue, EventId signal) {
  const Fleet& fleet = setting.site.fleet;
  const TrueState::Impairments& faults = setting.trail.impairments_of(setting.trail.fault_behind(signal));
  return (faults.empty()
              ? fleet.stream.fork(clue.subject).fork(std::bit_cast<std::uint64_t>(fleet.clock.now_s()))
              : fleet.state[faults.front()].stream)
      .fork("incident");
}

}  // namespace

IncidentCase::IncidentCase(const IncidentSetting& setting, std::size_t position, const Clue& first,
                           EventId signal)
    : setting_(setting),
      fleet_(setting.site.fleet),
      position_(position),
      ticket_{fmt::format("INC-{}", position + 1), first.site, first.signal, first.subject,
              fleet_.clock.now_s()},
      opening_(fleet_.timeline.add({EventKind::Incident, "opened", ticket_.name, signal,
                                    fmt::format("{} on {}", first.signal, first.subject)})),
      response_(fleet_.clock, setting.plan, setting.policy, ticket_, stream_for(setting, first, signal),
                {[this] { return suspect(); }, [this] { return team_at_fault(); },
                 [this](std::string_view what, std::string detail) { log(what, std::move(detail)); },
                 [this] { review_soon(); }}),
      regrade_(fleet_.clock),
      quiet_(fleet_.clock),
      hands_(fleet_.clock),
      review_(fleet_.clock, Rank::Settle, [this] { review(); }) {}

EventId IncidentCase::log(std::string_view what, std::string detail) {
  return fleet_.timeline.add(
      {EventKind::Incident, std::string(what), ticket_.name, opening_, std::move(detail)});
}

// What joins it

void IncidentCase::add_signal(const Clue& clue, const TrainingJob* job, EventId signal) {
  ++ticket_.signals;
  if (has_all_clear(clue.signal)) {
    alarms_.emplace(signal, clue.signal);
  } else if (!setting_.trail.fault_behind(signal).valid()) {
    has_false_alarm_ = true;
  }
  take_in(clue, job, signal);
}

void IncidentCase::clear_alarm(EventId signal) {
  alarms_.erase(signal);
  review_soon();
}

void IncidentCase::add_chore(const Clue& clue, const TrainingJob* job, const Chore& chore, Callback begin) {
  chores_.emplace_back(chore, std::move(begin));
  take_in(clue, job, chore.cause);
}

void IncidentCase::take_in(const Clue& clue, const TrainingJob* job, EventId cause) {
  if (std::exchange(ticket_.closed_s, std::nullopt)) {
    log("reopened", fmt::format("{} on {}", clue.signal, clue.subject));
  }
  if (heard_.emplace(clue.signal, clue.subject).second) {
    clues_.push_back(clue);
  }
  if (clue.node.valid()) {
    nodes_.insert(clue.node);
  }
  if (job != nullptr) {
    jobs_.insert(job);
    jobs_quiet_s_ = fleet_.clock.now_s() + setting_.plan.group_within_s;
    quiet_.at(jobs_quiet_s_, Rank::Settle, [this] { review(); });
  }
  for (const QueuedJob& halted : clue.halted_jobs) {
    // The other replicas of a service go on.
    if (!setting_.capacity.serves(fleet_.topology.node_of(halted.gpu)) &&
        halted.pool->suffers_from(fleet_.timeline.root_of(cause))) {
      queued_jobs_.emplace(halted.key, halted);
    }
  }
  if (const EventId fault = setting_.trail.fault_behind(cause);
      fault.valid() && std::ranges::count(faults_, fault) == 0) {
    faults_.push_back(fault);
    ticket_.follows_change = ticket_.follows_change || setting_.trail.follows_change(fault);
  }
  review_soon();
}

void IncidentCase::on_resumed(const TrainingJob& job) {
  if (jobs_.erase(&job) > 0) {
    review_soon();
  }
}

bool IncidentCase::is_about_outage(EventId fault) const {
  return std::ranges::count(faults_, fault) > 0 &&
         std::ranges::any_of(setting_.trail.impairments_of(fault), [this](ImpairmentId id) {
           return fleet_.state[id].active() && is_plain(fleet_.state[id]);
         });
}

// Who owns it

Team IncidentCase::suspect() const {
  const ResponsePolicy& policy = setting_.policy;
  if (!policy.correlates) {
    return policy.first_owner.value_or(owner_of(clues_.front()));
  }
  const Team team = correlated_owner(clues_);
  const bool was_changed = std::ranges::any_of(clues_, [this](const Clue& clue) {
    const auto updated = setting_.updated_s.find(clue.node);
    return updated != setting_.updated_s.end() && updated->second > ticket_.opened_s - change_suspected_s;
  });
  return was_changed && team == Team::Compute ? Team::Platform : team;
}

std::optional<Team> IncidentCase::team_at_fault() const {
  return faults_.empty() ? std::nullopt : setting_.trail.team_for(faults_.front());
}

// How bad it is

/// A lost feed or loop is on every node of its site, but harms them only through its sequels.
std::set<NodeId> IncidentCase::struck_nodes() const {
  std::set<NodeId> nodes = nodes_;
  for (const EventId fault : faults_) {
    for (const ImpairmentId id : setting_.trail.impairments_of(fault)) {
      if (const Impairment& harm = fleet_.state[id];
          harm.active() && (harm.is_outage() || slows_gpu(harm.effect))) {
        nodes.merge(nodes_behind(fleet_.topology, harm.part));
      }
    }
  }
  return nodes;
}

int IncidentCase::halted_gpus_on(NodeId node) const {
  int gpus = 0;
  for (const GpuId gpu : queued_jobs_.empty() ? std::vector<GpuId>() : gpus_of(fleet_.topology, Part(node))) {
    const std::optional<PooledJob> job = pooled_job_on(*fleet_.pools, gpu);
    gpus += job && queued_jobs_.contains(job->key) ? 1 : 0;
  }
  return gpus;
}

IncidentCase::Impact IncidentCase::impact() const {
  const SiteCapacity& capacity = setting_.capacity;
  std::set<NodeId> nodes = struck_nodes();
  double gpus = 0;
  for (const auto& [key, job] : queued_jobs_) {
    gpus += job.pool->job_on(job.gpu).value_or(PooledJob()).ranks;
  }
  for (const TrainingJob* job : jobs_) {
    for (const NodeId node : job->is_working() ? std::vector<NodeId>() : job->placement().nodes()) {
      gpus += fleet_.topology[node].gpus;
      nodes.erase(node);
    }
  }
  double serving_gpus = 0;
  for (const NodeId node : nodes) {
    gpus += std::max(0.0, capacity.lost_gpus(node) - halted_gpus_on(node));
    serving_gpus += capacity.serves(node) ? capacity.lost_gpus(node) : 0;
  }
  // A replica that has started elsewhere makes up for the one that was lost.
  const SiteCapacity::Totals& site = capacity.of(ticket_.site);
  serving_gpus = std::min(serving_gpus, site.most_serving_gpus - site.serving_gpus);
  return {gpus, std::min(1.0, gpus / site.installed_gpus),
          site.most_serving_gpus > 0 ? serving_gpus / site.most_serving_gpus : 0,
          std::ranges::any_of(alarms_, [](const auto& alarm) { return alarm.second == budget_alarm; })};
}

void IncidentCase::grade() {
  constexpr double rounding = 1e-9;
  const double now_s = fleet_.clock.now_s();
  const Impact now = impact();
  const auto reaches = [](double share, double limit) {
    return share > rounding && share >= limit - rounding;
  };
  ticket_.most_gpus_out = std::max(ticket_.most_gpus_out, now.gpus);
  present_severity_ = IncidentSeverity::Sev4;
  double next_s = infinity;
  for (std::size_t index = 0; index < past_since_s_.size(); ++index) {
    const SeverityRow& row = setting_.plan.matrix.at(index);
    double& since_s = past_since_s_.at(index);
    const bool is_past = reaches(now.gpus_share, row.gpus_share) ||
                         reaches(now.serving_share, row.serving_share) ||
                         (now.burns_budget && row.counts_error_budget);
    since_s = is_past ? std::min(since_s, now_s) : infinity;
    if (since_s + row.lasts_s <= now_s) {
      present_severity_ = std::min(present_severity_, static_cast<IncidentSeverity>(index));
    } else {
      next_s = std::min(next_s, since_s + row.lasts_s);
    }
  }
  regrade_.at(next_s, Rank::Settle, [this] { review(); });
  if (present_severity_ < ticket_.severity) {
    ticket_.severity = present_severity_;
    log("graded",
        fmt::format("{}: {:.0f} GPUs are out{}", severity_names.at(row_of(ticket_.severity)),
                    std::ceil(now.gpus), now.burns_budget ? ", and an error budget is burning" : ""));
  }
}

// How it ends

void IncidentCase::forget_spared_jobs() {
  if (fleet_.clock.now_s() >= jobs_quiet_s_) {
    std::erase_if(jobs_, [](const TrainingJob* job) { return job->is_working() && !job->is_draining(); });
  }
  std::erase_if(queued_jobs_, [](const auto& entry) {
    const std::optional<PooledJob> job = entry.second.pool->job_on(entry.second.gpu);
    return !job || job->key != entry.first || job->is_working;
  });
}

void IncidentCase::review() {
  if (!is_open()) {
    return;
  }
  forget_spared_jobs();
  begin_chores([](const Chore& chore) { return chore.needs_person && !chore.needs_person(); });
  grade();
  if (response_.is_done()) {
    send_fabric_to_repair();
    release_chores();
  }
  if (!is_over()) {
    response_.attend();
    return;
  }
  ticket_.closed_s = fleet_.clock.now_s();
  past_since_s_.fill(infinity);
  regrade_.cancel();
  response_.stand_down();
  log("closed", fmt::format("{}, after {}", severity_names.at(row_of(ticket_.severity)),
                            format_quantity(*ticket_.closed_s - ticket_.opened_s, Dimension::Time)));
}

bool IncidentCase::is_over() const {
  const auto goes_on = [this](EventId fault) {
    return std::ranges::any_of(setting_.trail.impairments_of(fault),
                               [this](ImpairmentId id) { return keeps_it_open(fleet_.state[id]); });
  };
  return chores_.empty() && alarms_.empty() && queued_jobs_.empty() &&
         (response_.is_done() || !has_false_alarm_) && std::ranges::all_of(jobs_, &TrainingJob::is_working) &&
         std::ranges::all_of(nodes_, [this](NodeId node) { return setting_.capacity.is_available(node); }) &&
         std::ranges::none_of(sent_to_repair_,
                              [this](Part part) { return setting_.site.book.is_out(part); }) &&
         std::ranges::none_of(faults_, goes_on);
}

/// Once the runbook is done, only what any dashboard shows does.
bool IncidentCase::keeps_it_open(const Impairment& fault) const {
  const bool is_hidden = fault.effect == Effect::Defect;
  return fault.active() && (is_plain(fault) || (!response_.is_done() && !is_hidden));
}

/// Routing may have hidden a dead cable from every job, but it has an owner now.
void IncidentCase::send_fabric_to_repair() {
  if (setting_.operations == nullptr) {
    return;
  }
  for (const EventId fault : std::vector(faults_)) {
    for (const ImpairmentId id : setting_.trail.impairments_of(fault)) {
      const Impairment& broken = fleet_.state[id];
      if (broken.active() && broken.is_outage() && broken.needs_repair() &&
          !node_of(fleet_.topology, broken.part).valid() && sent_to_repair_.insert(broken.part).second) {
        setting_.operations->send_to_repair(broken.part, opening_);
      }
    }
  }
}

void IncidentCase::release_chores() {
  const double now_s = fleet_.clock.now_s();
  const auto needs_hands = [](const auto& chore) { return chore.first.kind == ChoreKind::Repair; };
  // Somebody who has been called out stays at home if the matter stops being urgent.
  const bool is_urgent = present_severity_ <= setting_.policy.page_from;
  hands_due_s_ = std::ranges::any_of(chores_, needs_hands)
                     ? std::min(is_urgent ? hands_due_s_ : infinity, response_.hands_ready_s(is_urgent))
                     : infinity;
  const bool has_hands = hands_due_s_ <= now_s;
  hands_due_s_ = has_hands ? infinity : hands_due_s_;
  hands_.at(hands_due_s_, Rank::Settle, [this] { review(); });
  begin_chores([has_hands](const Chore& chore) { return has_hands || chore.kind != ChoreKind::Repair; });
}

void IncidentCase::begin_chores(const std::function<bool(const Chore&)>& may_begin) {
  for (auto& chore : std::exchange(chores_, {})) {
    if (may_begin(chore.first)) {
      chore.second();
    } else {
      chores_.push_back(std::move(chore));
    }
  }
}

}  // namespace fleetdrill

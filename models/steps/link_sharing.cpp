#include "models/steps/link_sharing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/network/queue_solver.hpp"
#include "models/steps/job_traffic.hpp"

namespace fleetdrill {
namespace {

constexpr int most_rounds = 60;
constexpr double settled_change = 1e-6;
/// Steps within this share of each other count as nearly equal.
constexpr double resonance_band = 0.05;
/// What a starved job keeps of a link. With nothing at all, it would be taken to wait for a dead link.
constexpr double starved_share = 1e-9;

}  // namespace

double LinkSharing::Use::duty() const {
  const StepTimes& times = *job->times;
  return times.step_s() == infinity ? 0
                                    : std::min(1.0, (*job->runs_per_step)[group.index()] *
                                                        times.groups().time_s(group) / times.step_s());
}

double LinkSharing::Use::mean_bytes_per_s() const {
  const StepTimes& times = *job->times;
  return (*job->runs_per_step)[group.index()] * flows * times.groups().flow_bytes(group) / times.step_s();
}

double LinkSharing::Use::sending_bytes_per_s() const {
  const GroupTimes& groups = job->times->groups();
  return flows * groups.flow_bytes(group) / groups.sending_s(group);
}

LinkSharing::LinkSharing(Clock& clock, const TrueState& state, const Router& router, Transport& transport)
    : clock_(clock),
      state_(state),
      transport_(transport),
      qos_(transport.services().qos),
      update_(clock, Rank::Settle, [this] { update(); }) {
  state.links_changed().subscribe(
      [this](const std::vector<LinkId>& links, EventId /*cause*/) { on_links_changed(links); });
  router.legs_moved().subscribe([this](const std::vector<LegId>& /*legs*/) {
    for (Job& job : jobs_) {
      job.routes_moved = true;
    }
    request_update();
  });
  transport.flows_changed().subscribe([this] { request_update(); });
  if (Queueing* queueing = transport.services().queueing) {
    queueing->see([this](LinkId link) { return loads_on(link); });
  }
}

LinkSharing::~LinkSharing() = default;

double LinkSharing::capped_bytes_per_s(LinkId link, ClassId traffic_class) const {
  return state_.capacities_bytes_per_s()[link.index()] *
         rules_on(qos_, link)[qos_->marked_queue(link, traffic_class)].cap;
}

const std::vector<double>& LinkSharing::capacities_for(ClassId traffic_class) {
  if (qos_ == nullptr || !qos_->is_capped_anywhere(traffic_class)) {
    return state_.capacities_bytes_per_s();
  }
  std::vector<double>& capacities = capped_capacities_[traffic_class];
  while (capacities.size() < state_.capacities_bytes_per_s().size()) {
    capacities.push_back(capped_bytes_per_s(LinkId(capacities.size()), traffic_class));
  }
  return capacities;
}

void LinkSharing::add(Tenant tenant) {
  Job& job = jobs_.emplace_back(Job{std::move(tenant)});
  job.capacities_bytes_per_s = &capacities_for(job.traffic_class);
  job.deployment->reconnected().subscribe(
      [&job](std::size_t /*position*/, const Route& /*before*/) { job.routes_moved = true; });
  if (NetworkMeter* meter = transport_.services().meter) {
    job.traffic = std::make_unique<JobTraffic>(clock_, *meter, job.traffic_class, job.times->groups(),
                                               *job.runs_per_step);
  }
}

void LinkSharing::on_links_changed(const std::vector<LinkId>& links) {
  for (const LinkId link : links) {
    for (auto& [traffic_class, capacities] : capped_capacities_) {
      capacities[link.index()] = capped_bytes_per_s(link, traffic_class);
    }
    if (flows_alone_) {
      flows_alone_->set_capacity(link, state_.capacities_bytes_per_s()[link.index()]);
    }
    for (const Job& job : jobs_) {
      job.times->groups().touch(link);
      if (job.traffic) {
        job.traffic->mark_stale();
      }
    }
  }
  request_update();
}

void LinkSharing::request_update() {
  if (!jobs_.empty()) {
    update_.request();
  }
}

void LinkSharing::update() {
  const bool was_sharing = !shared_.empty();
  for (const auto& [link, shared] : std::exchange(shared_, {})) {
    for (const Use& use : shared.uses) {
      use.table->set_stretch(link, 1);
    }
  }
  std::vector<Job*> stepping;
  for (Job& job : jobs_) {
    if (job.is_stepping()) {
      stepping.push_back(&job);
    }
  }
  const auto refresh_times = [&] {
    std::ranges::for_each(stepping, [](const Job* job) { job->times->refresh(); });
  };
  refresh_times();
  for (Job* job : stepping) {
    if (std::exchange(job->routes_moved, false)) {
      find_unmarked_links(*job);
      if (job->traffic) {
        job->traffic->mark_stale();
      }
    }
  }
  find_shared_links(stepping);
  // Half steps after the first, since jobs that each take what the other leaves would swing for ever.
  for (int round = 0; round < most_rounds && adjust_stretches(round == 0 ? 1 : 0.5) > settled_change;
       ++round) {
    refresh_times();
  }
  reserve_for_jobs();
  for (const auto& [link, shared] : shared_) {
    note_resonance(link, shared);
    note_blocking(link, shared);
  }
  meter_jobs(was_sharing || !shared_.empty());
  for (const Job* job : stepping) {
    job->adopt_times();
  }
}

void LinkSharing::find_unmarked_links(Job& job) const {
  job.unmarked_links.clear();
  if (qos_ == nullptr || !qos_->loses_marking_anywhere(job.traffic_class)) {
    return;
  }
  for (const Connection& connection : job.deployment->connections()) {
    transport_.for_each_queue(connection.route, job.traffic_class, [&](const LinkUse& use) {
      if (use.queue != qos_->marked_queue(use.link, job.traffic_class)) {
        job.unmarked_links.insert(use.link);
      }
    });
  }
}

QueueIndex LinkSharing::queue_of(const Job& job, LinkId link) const {
  return qos_ == nullptr || job.unmarked_links.contains(link) ? 0
                                                              : qos_->marked_queue(link, job.traffic_class);
}

void LinkSharing::add_network_flows() {
  std::vector<const std::vector<LinkUse>*> flows;
  transport_.for_each_flow([&](const std::vector<LinkUse>& links, double cap_bytes_per_s) {
    if (!flows_alone_) {
      flows_alone_ = std::make_unique<QueueSolver>(state_.capacities_bytes_per_s(),
                                                   qos_ != nullptr ? &qos_->plan() : nullptr);
    }
    if (cap_bytes_per_s > 0) {
      flows_alone_->add(FlowId(flows.size()), links, 1, cap_bytes_per_s);
      flows.push_back(&links);
    }
  });
  if (flows.empty()) {
    return;
  }
  flows_alone_->solve();
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const double bytes_per_s = flows_alone_->rate_bytes_per_s(FlowId(index));
    for (const LinkUse& use : *flows[index]) {
      std::vector<QueueLoad>& queues = shared_[use.link].network;
      queues.resize(rules_on(qos_, use.link).size());
      queues[use.queue].flows += use.coefficient;
      queues[use.queue].bytes_per_s += use.coefficient * bytes_per_s;
      queues[use.queue].duty = 1;
    }
    flows_alone_->remove(FlowId(index));
  }
}

void LinkSharing::find_shared_links(const std::vector<Job*>& stepping) {
  if (stepping.empty()) {
    return;
  }
  add_network_flows();
  for (const Job* job : stepping) {
    for (const LinkId link : job->unmarked_links) {
      shared_.try_emplace(link);
    }
  }
  // Only pages that two parties use can hold a shared link. The links found so far count as the party
  // nullptr.
  std::map<std::size_t, std::set<const Job*>> parties;
  for (const auto& [link, shared] : shared_) {
    parties[link.index() / LoadTable::links_in_page].insert(nullptr);
  }
  for (const Job* job : stepping.size() > 1 ? stepping : std::vector<Job*>()) {
    for (const LoadTable& table : job->times->groups().tables()) {
      for (const std::size_t page : table.pages_in_use()) {
        parties[page].insert(job);
      }
    }
  }
  std::erase_if(parties,
                [](const auto& page) { return page.second.size() == 1 && !page.second.contains(nullptr); });
  for (const Job* job : stepping) {
    for (LoadTable& table : job->times->groups().tables()) {
      for (const auto& [page, users] : parties) {
        table.for_each_load_in_page(page, [&](LinkId link, GroupId group, double flows) {
          shared_[link].uses.push_back({job, &table, group, flows, queue_of(*job, link)});
        });
      }
    }
  }
  std::erase_if(shared_, [this](const auto& entry) {
    const auto& [link, shared] = entry;
    const double capacity = state_.capacities_bytes_per_s()[link.index()];
    return capacity == 0 || capacity == infinity || shared.uses.empty() ||
           (shared.network.empty() && shared.uses.front().job == shared.uses.back().job &&
            !shared.uses.front().job->unmarked_links.contains(link));
  });
}

double LinkSharing::available_bytes_per_s(LinkId link, const SharedLink& shared, const Use& use) const {
  std::array<QueueLoad, most_queues> others{};
  std::ranges::copy(shared.network, others.begin());
  for (const Use& other : shared.uses) {
    if (other.job != use.job) {
      QueueLoad& load = others.at(other.queue);
      load.flows += other.flows * other.duty();
      load.bytes_per_s += other.mean_bytes_per_s();
      load.duty = std::min(1.0, load.duty + other.duty() * other.flows / other.table->flows_on(link));
    }
  }
  double queue_bytes_per_s = state_.capacities_bytes_per_s()[link.index()];
  if (qos_ != nullptr) {
    std::vector<QueueRule> rules = rules_on(qos_, link);
    std::array<double, most_queues> demands{};
    for (std::size_t queue = 0; queue < rules.size(); ++queue) {
      if (queue != use.queue && others.at(queue).duty > 0) {
        demands.at(queue) = others.at(queue).bytes_per_s;
        rules[queue].weight *= others.at(queue).duty;
        rules[queue].guarantee *= others.at(queue).duty;
      }
    }
    queue_bytes_per_s = backlogged_bytes_per_s(rules, demands, use.queue, queue_bytes_per_s);
  }
  const QueueLoad& peers = others.at(use.queue);
  const double by_fair_share = queue_bytes_per_s / (1 + peers.flows / use.table->flows_on(link));
  return std::max(by_fair_share, queue_bytes_per_s - peers.bytes_per_s);
}

double LinkSharing::adjust_stretches(double step_size) {
  double largest_change = 0;
  for (auto& [link, shared] : shared_) {
    for (Use& use : shared.uses) {
      // Steps are taken in the share and not in its inverse, which starvation makes vast.
      const double share = std::max(starved_share, available_bytes_per_s(link, shared, use) /
                                                       (*use.job->capacities_bytes_per_s)[link.index()]);
      largest_change = std::max(largest_change, std::abs(share * use.stretch - 1));
      use.stretch = 1 / std::lerp(1 / use.stretch, share, step_size);
      use.table->set_stretch(link, use.stretch);
    }
  }
  return largest_change;
}

/// A flow that is limited elsewhere, or capped, cannot make up in a job's pauses for what it loses in its
/// bursts. So more than the jobs' mean rate may have to be withheld.
double LinkSharing::withheld_per_job_byte(LinkId link, const SharedLink& shared) const {
  const double capacity = state_.capacities_bytes_per_s()[link.index()];
  double spare_bytes_per_s = capacity;
  for (const QueueLoad& load : shared.network) {
    spare_bytes_per_s -= load.bytes_per_s;
  }
  double jobs_bytes_per_s = 0;
  double lost_bytes_per_s = 0;
  for (const Use& use : shared.uses) {
    const double burst_bytes_per_s = use.sending_bytes_per_s() / use.flows * use.table->flows_on(link);
    jobs_bytes_per_s += use.mean_bytes_per_s();
    if (burst_bytes_per_s > spare_bytes_per_s + settled_change * capacity) {
      lost_bytes_per_s += use.mean_bytes_per_s() * (1 - spare_bytes_per_s / burst_bytes_per_s);
    }
  }
  return lost_bytes_per_s > 0 ? std::max(1.0, (spare_bytes_per_s + lost_bytes_per_s) / jobs_bytes_per_s) : 1;
}

void LinkSharing::reserve_for_jobs() {
  Transport::Reservations reserved_bytes_per_s;
  for (const auto& [link, shared] : shared_) {
    if (!shared.network.empty()) {
      const double factor = withheld_per_job_byte(link, shared);
      for (const Use& use : shared.uses) {
        reserved_bytes_per_s[{link, use.queue}] += factor * use.mean_bytes_per_s();
      }
    }
  }
  transport_.reserve(std::move(reserved_bytes_per_s));
}

void LinkSharing::note_blocking(LinkId link, const SharedLink& shared) {
  const std::vector<QueueRule>& rules = rules_on(qos_, link);
  for (const Use& use : shared.uses) {
    for (const Use& other : shared.uses) {
      if (rules[other.queue].rank >= rules[use.queue].rank || other.job == use.job ||
          other.duty() > 1 - resonance_band) {
        continue;
      }
      const double busy_share = other.mean_bytes_per_s() / other.flows * other.table->flows_on(link) /
                                state_.capacities_bytes_per_s()[link.index()];
      const double rest_of_burst_s = other.job->times->groups().time_s(other.group) / 2;
      if (busy_share * rest_of_burst_s > resonance_band * use.job->times->step_s()) {
        blocked_pairs_.emplace(use.job->name, other.job->name);
      }
    }
  }
}

void LinkSharing::note_resonance(LinkId link, const SharedLink& shared) {
  for (const Use& use : shared.uses) {
    const StepTimes& times = *use.job->times;
    for (const Use& other : shared.uses) {
      const double flows_together = use.table->flows_on(link) + other.table->flows_on(link);
      const double together_s = times.groups().flow_bytes(use.group) * flows_together /
                                state_.capacities_bytes_per_s()[link.index()];
      if (other.job != use.job && together_s > (1 + resonance_band) * times.groups().time_s(use.group) &&
          std::abs(other.job->times->step_s() / times.step_s() - 1) < resonance_band) {
        resonant_pairs_.insert(std::minmax(use.job->name, other.job->name));
      }
    }
  }
}

}  // namespace fleetdrill

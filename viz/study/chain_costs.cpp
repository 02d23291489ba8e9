#include "viz/study/chain_costs.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "viz/study/slowdowns.hpp"
#include "viz/study/study.hpp"

namespace fleetdrill {

namespace {

/// 0 if the text does not open with a number.
double leading_count(std::string_view text) {
  std::uint64_t count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return static_cast<double>(count);
}

/// 0.75 for "those with east/node3; 6 of 8 are left" and for "6 of 8 take part".
double share_of_replicas(std::string_view detail) {
  const std::size_t last_clause = detail.rfind("; ");
  detail.remove_prefix(last_clause == std::string_view::npos ? 0 : last_clause + 2);
  const std::size_t word = detail.find(" of ");
  const double all = word == std::string_view::npos ? 0 : leading_count(detail.substr(word + 4));
  return all > 0 ? std::min(1.0, leading_count(detail) / all) : 1;
}

/// Follows one job through its states, and charges each second in which it made no good steps to the chain
/// that last stopped it, or else to the one that corrupted it.
class JobFollower {
 public:
  JobFollower(const StudyPolicy& policy, std::size_t workload, RunChains& traced)
      : workload_(workload), traced_(&traced) {
    const auto ideal = policy.first.metrics.find(policy.workloads[workload].name + ".step_time_ideal_s");
    ideal_step_s_ = ideal == policy.first.metrics.end() ? 0 : ideal->second.value_or(0);
  }

  void hear(const Event& event) {
    const auto index = static_cast<std::uint32_t>(event.id.index());
    const Chain chain = traced_->chain_of[index];
    charge_dropped_replicas(event.time_s);
    if (event.what == "running") {
      resume(event);
    } else if (event.what == "corrupt" || event.what == "tainted_restart") {
      corrupter_ = event.what == "corrupt" ? chain : corrupter_;
      is_corrupt_ = true;
      if (!spans().empty() && spans().back().phase == JobPhase::Running) {
        enter(JobPhase::Corrupt, event, corrupter_);
      }
    } else if (event.what == "hung") {
      enter(JobPhase::Hung, event, chain ? chain : payer_);
    } else if (event.what == "died" || event.what == "stopped" || event.what == "drained") {
      // It goes back to a checkpoint, and says so if that one is corrupt too.
      is_corrupt_ = false;
      enter(JobPhase::Down, event, chain ? chain : payer_);
      charge_lost_steps(event, payer_);
    } else if (event.what == "rolled_back") {
      charge_lost_steps(event, chain ? chain : payer_);
    } else if (event.what == "restarting") {
      enter(JobPhase::Restarting, event, payer_);
    } else if (event.what == "replicas_dropped" || event.what == "replicas_joined") {
      regroup(event, chain);
    }
  }

  void close(double time_s) {
    charge_dropped_replicas(time_s);
    if (spans().empty()) {
      return;
    }
    JobPhaseSpan& span = spans().back();
    span.end_s = std::max(span.start_s, time_s);
    if (payer_ && span.phase != JobPhase::Running) {
      ChainCost& cost = cost_to(traced_->chains[*payer_], workload_);
      (span.phase == JobPhase::Corrupt ? cost.corrupt_s : cost.stopped_s) += span.end_s - span.start_s;
    }
  }

 private:
  using Chain = std::optional<std::uint32_t>;

  std::vector<JobPhaseSpan>& spans() { return traced_->phases[workload_]; }

  void resume(const Event& event) {
    if (!spans().empty() && spans().back().phase < JobPhase::Hung) {
      return;
    }
    for (const std::uint32_t chain : std::exchange(stoppers_, {})) {
      traced_->chains[chain].resumed = static_cast<std::uint32_t>(event.id.index());
    }
    enter(is_corrupt_ ? JobPhase::Corrupt : JobPhase::Running, event, is_corrupt_ ? corrupter_ : Chain());
  }

  void enter(JobPhase phase, const Event& event, Chain payer) {
    close(event.time_s);
    payer_ = payer;
    if (payer && phase >= JobPhase::Hung) {
      stoppers_.push_back(*payer);
    }
    spans().push_back({phase, event.time_s, event.time_s, static_cast<std::uint32_t>(event.id.index())});
  }

  /// The detail of such an event opens with the count.
  void charge_lost_steps(const Event& event, Chain payer) {
    if (payer) {
      cost_to(traced_->chains[*payer], workload_).redone_s += leading_count(event.detail) * ideal_step_s_;
    }
  }

  /// Each event is of one group of replicas. One that joins for another cause stands for the longest out.
  void regroup(const Event& event, Chain chain) {
    active_share_ = share_of_replicas(event.detail);
    if (event.what == "replicas_dropped") {
      droppers_.push_back(chain);
    } else if (!droppers_.empty()) {
      const auto own = std::ranges::find(droppers_, chain);
      droppers_.erase(own != droppers_.end() ? own : droppers_.begin());
    }
  }

  void charge_dropped_replicas(double time_s) {
    const double passed_s = time_s - std::exchange(heard_s_, time_s);
    if (spans().empty() || spans().back().phase != JobPhase::Running) {
      return;
    }
    for (const Chain chain : droppers_) {
      if (chain) {
        cost_to(traced_->chains[*chain], workload_).dropped_s +=
            passed_s * (1 - active_share_) / static_cast<double>(droppers_.size());
      }
    }
  }

  std::size_t workload_;
  RunChains* traced_;
  double ideal_step_s_ = 0;
  Chain payer_;
  Chain corrupter_;
  bool is_corrupt_ = false;
  /// All that kept it from running since it last ran.
  std::vector<std::uint32_t> stoppers_;
  /// One for each group of replicas that is out.
  std::vector<Chain> droppers_;
  double active_share_ = 1;
  double heard_s_ = 0;
};

void follow_jobs(const StudyPolicy& policy, RunChains& traced) {
  const StudyRun& run = policy.first;
  traced.phases.resize(policy.workloads.size());
  std::map<std::string_view, JobFollower> jobs;
  for (std::size_t workload = 0; workload < policy.workloads.size(); ++workload) {
    jobs.emplace(policy.workloads[workload].name, JobFollower(policy, workload, traced));
  }
  for (const Event& event : run.events) {
    if (const auto job = jobs.find(event.subject); event.kind == EventKind::JobState && job != jobs.end()) {
      job->second.hear(event);
    }
  }
  // Nothing is known of the time after a timeline was full.
  const bool is_cut = run.events_dropped > 0 && !run.events.empty();
  for (auto& [name, job] : jobs) {
    job.close(is_cut ? run.events.back().time_s : policy.duration_s);
  }
}

/// The detail of such an event opens with the job's name: "job7 on 8 GPUs".
std::size_t count_batch_jobs(const std::vector<Event>& events, const FaultChain& chain) {
  std::set<std::pair<std::string_view, std::string_view>> jobs;
  for (const std::uint32_t index : chain.events) {
    if (const Event& event = events[index];
        event.kind == EventKind::JobState && event.what.starts_with("job_")) {
      jobs.emplace(event.subject, std::string_view(event.detail).substr(0, event.detail.rfind(" on ")));
    }
  }
  return jobs.size();
}

double total_during(const StudyRun& run, const Series* rate, TimeSpan time) {
  double total = 0;
  for (std::size_t bin = 0; rate != nullptr && bin < rate->values.size(); ++bin) {
    const double start_s = static_cast<double>(bin) * run.bin_s;
    total += rate->values[bin].value_or(0) * time.overlap_s({start_s, start_s + run.bin_s});
  }
  return std::round(total);
}

void count_requests(const StudyPolicy& policy, FaultChain& chain) {
  // Less may be the ebb and flow of those in flight.
  constexpr double least_shortfall = 0.02;
  const StudyRun& run = policy.first;
  const TimeSpan time{chain.start_s, chain.faults_at_start > 0 && !chain.cleared
                                         ? policy.duration_s
                                         : run.events[chain.events.back()].time_s};
  for (std::size_t workload = 0; workload < policy.workloads.size(); ++workload) {
    const StudyWorkload& service = policy.workloads[workload];
    if (service.kind != "inference") {
      continue;
    }
    const double arrived = total_during(run, run.find_series("request_rate", service.name), time);
    const double served = total_during(run, run.find_series("served_rate", service.name), time);
    if (arrived > 0) {
      chain.requests.push_back({workload, arrived, served});
    }
    if (arrived - served > std::max(least_shortfall * arrived, 3 * std::sqrt(arrived))) {
      chain.unserved_requests += arrived - served;
    }
  }
}

}  // namespace

void add_chain_costs(const StudyPolicy& policy, RunChains& traced) {
  follow_jobs(policy, traced);
  estimate_slowdowns(policy, traced);
  for (FaultChain& chain : traced.chains) {
    std::erase_if(chain.costs, [](const ChainCost& cost) { return cost.total_s() <= 0; });
    for (const ChainCost& cost : chain.costs) {
      chain.gpu_hours += cost.total_s() * policy.workloads[cost.workload].gpus / hour_s;
      chain.estimated_gpu_hours += cost.slowed_s * policy.workloads[cost.workload].gpus / hour_s;
    }
    chain.batch_jobs_hit = count_batch_jobs(policy.first.events, chain);
    count_requests(policy, chain);
  }
}

}  // namespace fleetdrill

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "models/routing/wan_paths.hpp"
#include "models/workloads/daily_steps.hpp"
#include "models/workloads/workload_kind.hpp"

namespace fleetdrill {
namespace {

/// How often in a run a latency-sensitive stream measures its queueing delay.
constexpr std::uint64_t probes_in_run = 1000;

struct BackgroundPlan {
  /// The two ends of each flow.
  std::vector<std::pair<GpuId, GpuId>> ends;
  /// It runs from gateway to gateway, and the GPUs only stand for their clusters.
  bool wan_only = false;
  double bytes_per_s = 0;
  /// In order, and never empty. The last one lasts until the first of the next day.
  std::vector<DailyStep> daily;
};

/// Flows that never end, with caps that follow the day. What a flow cannot send when it is due is lost.
class BackgroundWorkload : public Workload {
 public:
  BackgroundWorkload(const WorkloadSpec& spec, const Fleet& fleet, const BackgroundPlan& plan)
      : spec_(spec), fleet_(fleet), plan_(plan), stream_(fleet.stream.fork("background").fork(spec.name)) {}

  void start() override {
    for (const auto& [from, to] : plan_.ends) {
      const RouteId route = fleet_.router.open({from, to, stream_.fork(transfers_.size()), {spec_.id}});
      transfers_.push_back(fleet_.transport.send({.routes = {{route}},
                                                  .bytes = endless_bytes(),
                                                  .traffic_class = spec_.traffic_class,
                                                  .cap_bytes_per_s = 0,
                                                  .wan_only = plan_.wan_only},
                                                 {}));
    }
    offer(plan_.daily.back().share);
    if (plan_.daily.size() > 1) {
      plan_step(0, 0);
    }
    if (fleet_.transport.is_latency_sensitive(spec_.traffic_class)) {
      plan_probe(0);
    }
  }

  void finish(MetricWriter& metrics, std::vector<std::string>& /*notes*/) override {
    const double offered_bytes =
        offered_bytes_ + offered_bytes_per_s_ * (fleet_.duration_s - offered_since_s_);
    double carried_bytes = 0;
    for (const TransferId transfer : transfers_) {
      carried_bytes += endless_bytes() - fleet_.transport.remaining_bytes(transfer);
    }
    // The two sums round differently.
    carried_bytes = carried_bytes >= offered_bytes * (1 - 1e-9) ? offered_bytes : carried_bytes;
    metrics.set("offered_gb_per_s", offered_bytes / 1e9 / fleet_.duration_s);
    metrics.set("carried_gb_per_s", carried_bytes / 1e9 / fleet_.duration_s);
    metrics.set("carried_share", mean_of(carried_bytes, offered_bytes));
  }

 private:
  /// More than a flow can send in the run, and little enough that what is left tells what was sent.
  [[nodiscard]] double endless_bytes() const {
    return 2 * plan_.bytes_per_s * fleet_.duration_s / static_cast<double>(plan_.ends.size());
  }

  void offer(double share) {
    const double now_s = fleet_.clock.now_s();
    offered_bytes_ += offered_bytes_per_s_ * (now_s - std::exchange(offered_since_s_, now_s));
    offered_bytes_per_s_ = share * plan_.bytes_per_s;
    for (const TransferId transfer : transfers_) {
      fleet_.transport.set_cap(transfer, offered_bytes_per_s_ / static_cast<double>(transfers_.size()));
    }
  }

  void plan_step(double day, std::size_t step) {
    fleet_.clock.at(day * day_s + plan_.daily[step].at_s, Rank::Action, [this, day, step] {
      offer(plan_.daily[step].share);
      const bool is_last = step + 1 == plan_.daily.size();
      plan_step(is_last ? day + 1 : day, is_last ? 0 : step + 1);
    });
  }

  /// One in each equal part of the run, at a random place in it, so as not to fall in step with a job.
  void plan_probe(std::uint64_t probe) {
    const double place = static_cast<double>(probe) + stream_.fork("probes").uniform(probe);
    fleet_.clock.at(place / probes_in_run * fleet_.duration_s, Rank::Sample, [this, probe] {
      if (offered_bytes_per_s_ > 0) {
        fleet_.transport.sample_queueing(transfers_[probe % transfers_.size()]);
      }
      plan_probe(probe + 1);
    });
  }

  const WorkloadSpec& spec_;
  Fleet fleet_;
  const BackgroundPlan& plan_;
  RandomStream stream_;
  std::vector<TransferId> transfers_;
  double offered_bytes_ = 0;
  double offered_bytes_per_s_ = 0;
  double offered_since_s_ = 0;
};

const Section& daily_section() {
  static const Section section{
      "workloads.NAME.daily[]",
      "One step of a day. A run starts at midnight, and the last step lasts until the first of the next day.",
      {
          {"at", ParamType::Time, "The time of day, later than the step before and earlier than 24h"},
          {"to", ParamType::Share, "The share of `rate` that is offered from then on", "", up_to_whole},
      }};
  return section;
}

bool names_cluster(const Input& end) { return end.text().find('/') == std::string::npos; }

std::vector<GpuId> read_end(const Input& end, const PartFinder& finder) {
  const Topology& topology = finder.topology();
  if (names_cluster(end)) {
    return {topology[topology[finder.find_one(end, PartKind::Cluster).cluster()].nodes.front()].first_gpu};
  }
  std::vector<GpuId> gpus;
  for (const Part part : finder.find(end, PartKind::Gpu)) {
    gpus.push_back(part.gpu());
  }
  return gpus;
}

WorkloadSpec read_background(const Fields& fields, WorkloadSetting& setting) {
  const Topology& topology = setting.topology();
  BackgroundPlan plan{.wan_only = names_cluster(fields.input("from")),
                      .bytes_per_s = fields.number("rate"),
                      .daily = fields.has("daily") ? read_daily_steps(fields.input("daily"), daily_section())
                                                   : std::vector{DailyStep()}};
  if (names_cluster(fields.input("to")) != plan.wan_only) {
    fields.reject("to", "'from' and 'to' must both name a cluster, or both name GPUs");
  }
  const std::vector<GpuId> senders = read_end(fields.input("from"), setting.finder());
  const std::vector<GpuId> receivers = read_end(fields.input("to"), setting.finder());
  const auto flows = static_cast<std::size_t>(fields.integer("flows"));
  for (std::size_t flow = 0; flow < flows; ++flow) {
    const GpuId from = senders[flow * senders.size() / flows];
    std::size_t receiver = flow * receivers.size() / flows;
    // Among the same GPUs, each sends to the one half way round.
    receiver += receivers[receiver] == from ? receivers.size() / 2 : 0;
    const GpuId to = receivers[receiver % receivers.size()];
    if (from == to) {
      fields.reject("to", "background traffic needs two different ends");
    }
    if (!are_joined(topology, topology.cluster_of(from), topology.cluster_of(to))) {
      fields.reject("to",
                    fmt::format("no 'wan' link leads from {} to {}", topology[topology.cluster_of(from)].name,
                                topology[topology.cluster_of(to)].name));
    }
    plan.ends.emplace_back(from, to);
  }
  return {.description = fmt::format("{}{} from {} to {}, in {} flow{}", fields.has("daily") ? "up to " : "",
                                     format_quantity(plan.bytes_per_s, Dimension::Bandwidth),
                                     fields.text("from"), fields.text("to"), flows, flows == 1 ? "" : "s"),
          .create = [plan = std::move(plan)](const WorkloadSpec& spec, const Fleet& fleet) {
            return std::make_unique<BackgroundWorkload>(spec, fleet, plan);
          }};
}

}  // namespace

const WorkloadKind& background_kind() {
  static const Section section =
      workload_section("background",
                       "Traffic at a given rate, for the whole run. It holds no nodes, and what the network "
                       "cannot carry at the "
                       "time is not sent later.",
                       {
                           {"from", ParamType::Text,
                            "A cluster, for traffic that loads only the WAN; or a pattern of GPUs, over "
                            "which the flows are spread"},
                           {"to", ParamType::Text, "Another cluster, or a pattern of GPUs"},
                           {"rate", ParamType::Bandwidth, "What all its flows offer together", "", {1, 1e18}},
                           {"flows",
                            ParamType::Integer,
                            "Parallel flows, each with an equal part of the rate",
                            "8",
                            {1, 4096}},
                           {"daily", ParamType::Nested,
                            "A list of steps that shape each day. Default: the whole rate, always"},
                       });
  static const WorkloadKind kind{
      "background",
      {&section, &daily_section()},
      {
          {"offered_gb_per_s", MetricUnit::GigabytesPerSecond, Better::Neither, Prominence::Detail,
           "The mean rate that it wanted to send"},
          {"carried_gb_per_s", MetricUnit::GigabytesPerSecond, Better::Higher, Prominence::Detail,
           "The mean rate that the network carried"},
          {"carried_share", MetricUnit::Share, Better::Higher, Prominence::Headline, "Carried over offered"},
      },
      read_background};
  return kind;
}

}  // namespace fleetdrill

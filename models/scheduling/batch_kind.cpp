#include "models/scheduling/batch_kind.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "models/scheduling/batch_workload.hpp"
#include "models/scheduling/job_reader.hpp"
#include "models/scheduling/job_sections.hpp"
#include "models/workloads/job_timeouts.hpp"

namespace fleetdrill {
namespace {

/// Each is two events.
constexpr double most_checkpoints = 1e8;

const Section& timeouts_section() {
  static const Section section{
      "workloads.NAME.timeouts, of kind batch",
      "The defaults are NCCL's, PyTorch's and torchft's.",
      {
          transport_timeout_param(),
          watchdog_timeout_param(),
          {"heartbeat", ParamType::Time, "An elastic job drops a node that has been silent this long", "5s"},
      }};
  return section;
}

/// A named type, so that the plan can be had back from a workload's spec.
struct BatchFactory {
  std::shared_ptr<const BatchPlan> plan;

  std::unique_ptr<Workload> operator()(const WorkloadSpec& spec, const Fleet& fleet) const {
    return std::make_unique<BatchWorkload>(spec, fleet, *plan);
  }
};

void refuse_endless_runs(const Fields& fields, const BatchPlan& plan, double jobs, double duration_s) {
  if (jobs > most_batch_jobs) {
    fields.reject("jobs",
                  fmt::format("about {:.3g} would arrive, and the limit is {:.0f}. Shorten the run or "
                              "lower the rates",
                              jobs, most_batch_jobs));
  }
  double every_s = infinity;
  for (const JobSource& source : plan.sources) {
    every_s = std::min(every_s, source.pattern.work.checkpoint_every_s);
  }
  if (std::min<double>(jobs, plan.pool.gpus()) * duration_s / every_s > most_checkpoints) {
    fields.self().reject(
        fmt::format("with a checkpoint every {}, its jobs could write more than {:.0f}. Let them "
                    "write fewer, or shorten the run",
                    format_quantity(every_s, Dimension::Time), most_checkpoints));
  }
}

void warn_of_idle_reserved_nodes(const Fields& fields, const BatchPlan& plan) {
  const auto has_no_limit = [&](const JobSource& source) {
    return source.pattern.claim.limit_s == infinity && source.most_overestimate == 0 &&
           plan.pool.partitions[source.pattern.claim.partition].limit_s == infinity;
  };
  if (!plan.pool.reservations.empty() && std::ranges::any_of(plan.sources, has_no_limit)) {
    fields.input("reservations")
        .note("some jobs have no time limit, so they keep off another tenant's reserved nodes from time 0");
  }
}

WorkloadSpec read_batch(const Fields& fields, WorkloadSetting& setting) {
  PoolReader pool(fields, setting);
  BatchPlan plan{.sources = read_job_sources(fields, setting, pool)};
  plan.pool = pool.finish();
  const Topology& topology = setting.topology();
  const Cluster& cluster = topology[topology[plan.pool.nodes.front()].cluster];
  const Fields timeouts(fields.object("timeouts"), timeouts_section());
  plan.jitter = cluster.profile.jitter;
  plan.startup_s = fields.number("startup");
  plan.restart_s = fields.number("restart");
  plan.resize_s = fields.number("resize");
  plan.retries = fields.integer("retries");
  plan.saves_at_limit = fields.boolean("saves_at_limit");
  plan.transport_timeout_s = timeouts.number("transport");
  plan.watchdog_s = timeouts.number("watchdog");
  plan.heartbeat_s = timeouts.number("heartbeat");
  const double jobs = expected_jobs(plan.sources, setting.duration_s());
  refuse_endless_runs(fields, plan, jobs, setting.duration_s());
  warn_of_idle_reserved_nodes(fields, plan);
  const bool is_drawn = std::ranges::any_of(plan.sources, [](const auto& one) { return one.rate_per_s > 0; });
  const auto counted = [](double count, std::string_view noun) {
    return fmt::format("{:.0f} {}{}", count, noun, count == 1 ? "" : "s");
  };
  return {
      .gpus = plan.pool.gpus(),
      .description = fmt::format("{}{} of {} on {} of {}", is_drawn ? "about " : "", counted(jobs, "job"),
                                 counted(static_cast<double>(plan.pool.tenants.size()), "tenant"),
                                 counted(static_cast<double>(plan.pool.nodes.size()), "node"), cluster.name),
      .create = BatchFactory{std::make_shared<const BatchPlan>(std::move(plan))}};
}

}  // namespace

std::shared_ptr<const BatchPlan> batch_plan_of(const WorkloadSpec& spec) {
  const auto* factory = spec.create.target<BatchFactory>();
  return factory != nullptr ? factory->plan : nullptr;
}

const WorkloadKind& batch_kind() {
  static const Section section = workload_section(
      "batch",
      "Jobs that arrive, queue, run and leave, on all free nodes of `on`. The policy's `scheduler` runs the "
      "queue.",
      {
          {"on", ParamType::Nested,
           "A cluster, a node pattern or a list of these, all in one cluster. Optional if there is only one"},
          {"jobs", ParamType::Nested, "An entry, or a list of them"},
          {"partitions", ParamType::Nested, "By name. Default: `coupled` and `elastic`, each with all nodes"},
          {"tenants", ParamType::Nested, "By name. Default: those that jobs name, with equal shares"},
          {"reservations", ParamType::Nested, "By name"},
          {"step", ParamType::Nested, "For jobs that have none of their own"},
          {"checkpoint", ParamType::Nested, "For jobs that have none of their own"},
          {"startup", ParamType::Time, "From a job's first getting nodes to its first step", "0s"},
          {"restart", ParamType::Time, "The same after it has been requeued", "5min"},
          {"resize", ParamType::Time,
           "The pause when an elastic job grows or shrinks. The default is torchft's", "1min"},
          {"retries",
           ParamType::Integer,
           "A job that fails more often than this is given up. The default is assumed",
           "100",
           {0, 10'000}},
          {"saves_at_limit", ParamType::Boolean,
           "Whether a job that is killed at its time limit keeps the steps since its last checkpoint, at no "
           "cost",
           "false"},
          {"timeouts", ParamType::Nested, "When a stalled job hangs, and a hung one dies"},
      });
  static const WorkloadKind kind = [] {
    std::vector<const Section*> sections = {&section, &batch_job_section(), &batch_step_section(),
                                            &batch_checkpoint_section(), &timeouts_section()};
    std::ranges::copy(pool_sections(), std::back_inserter(sections));
    return WorkloadKind{"batch", sections, batch_metrics(), read_batch};
  }();
  return kind;
}

}  // namespace fleetdrill

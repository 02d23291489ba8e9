// The metrics and tables that a batch workload's books give at the end of a run.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/table_cells.hpp"
#include "models/scheduling/batch_books.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_jobs_listed = 200;
constexpr std::array<std::string_view, 10> use_metrics = {
    "time.productive_s", "time.slowed_s",     "time.checkpoint_s", "time.checking_s", "time.starting_s",
    "time.stalled_s",    "time.recovering_s", "time.redone_s",     "time.corrupt_s",  "time.unused_s"};
constexpr std::array<std::string_view, 8> fate_names = {"expected", "queued",    "running", "completed",
                                                        "corrupt",  "timed_out", "failed",  "rejected"};

double total_of(const GpuLedger& ledger) { return std::accumulate(ledger.begin(), ledger.end(), 0.0); }

double hours_of(const GpuLedger& ledger, std::initializer_list<GpuUse> uses) {
  double gpu_s = 0;
  for (const GpuUse use : uses) {
    gpu_s += ledger.at(static_cast<std::size_t>(use));
  }
  // What was all rolled back may leave a trace of rounding.
  return std::max(0.0, gpu_s) / hour_s;
}

bool agree(double first, double second) { return std::abs(first - second) <= 1e-8 * second + 1e-3; }

}  // namespace

std::optional<double> BatchBooks::Summary::mean_wait_s() const {
  return mean_of(std::accumulate(waits_s.begin(), waits_s.end(), 0.0), static_cast<double>(waits_s.size()));
}

std::optional<double> BatchBooks::Summary::wait_s(double quantile) const {
  if (waits_s.empty()) {
    return std::nullopt;
  }
  return waits_s[static_cast<std::size_t>(std::ceil(quantile * static_cast<double>(waits_s.size()))) - 1];
}

double BatchBooks::first_wait_s(std::size_t job, double now_s) const {
  return std::min(records_[job].start_s, now_s) - jobs_[job].claim.submit_s;
}

double BatchBooks::wait_s(std::size_t job, double now_s) const {
  const JobRecord& record = records_[job];
  const bool is_requeued = record.fate == JobFate::Queued && record.start_s != infinity;
  return first_wait_s(job, now_s) + record.requeued_for_s + (is_requeued ? now_s - record.requeued_at_s : 0);
}

std::vector<BatchBooks::Summary> BatchBooks::summarise(
    std::size_t groups, const std::function<std::size_t(const JobClaim&)>& group_of, double now_s) const {
  std::vector<Summary> summaries(groups);
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    const JobRecord& record = records_[job];
    Summary& summary = summaries[group_of(jobs_[job].claim)];
    ++summary.submitted;
    ++summary.by_fate.at(static_cast<std::size_t>(record.fate));
    summary.preemptions += record.preemptions;
    summary.turnaround_s += record.fate == JobFate::Completed ? record.end_s - jobs_[job].claim.submit_s : 0;
    if (record.fate != JobFate::Rejected) {
      summary.waits_s.push_back(wait_s(job, now_s));
      summary.first_waits_s += first_wait_s(job, now_s);
    }
  }
  for (Summary& summary : summaries) {
    std::ranges::sort(summary.waits_s);
  }
  return summaries;
}

void BatchBooks::check(NodeBoard& board, double now_s) const {
  double allocated_gpu_s = 0;
  for (std::uint32_t tenant = 0; tenant < by_tenant_.size(); ++tenant) {
    ensure(agree(total_of(by_tenant_[tenant]), board.used_gpu_s(tenant)),
           "a tenant's ledger sums to the GPU time that it was given");
    allocated_gpu_s += total_of(by_tenant_[tenant]);
  }
  ensure(agree(allocated_gpu_s + idle_.until(now_s) + blocked_.until(now_s) + out_of_service_.until(now_s),
               pool_.gpus() * now_s),
         "a batch workload's ledger sums to the time of its GPUs");
}

void BatchBooks::write(MetricWriter& metrics, std::vector<std::string>& notes, double now_s) const {
  const Summary all = summarise(
                          1, [](const JobClaim& /*claim*/) { return 0; }, now_s)
                          .front();
  ensure(all.count(JobFate::Expected) == 0, "every job has arrived");
  metrics.set("submitted", all.submitted);
  for (std::size_t fate = 1; fate < fate_names.size(); ++fate) {
    metrics.set(fate_names.at(fate), all.by_fate.at(fate));
  }
  metrics.set("wait_mean_s", all.mean_wait_s());
  metrics.set("wait_p50_s", all.wait_s(0.5));
  metrics.set("wait_p95_s", all.wait_s(0.95));
  metrics.set("wait_max_s", all.wait_s(1));
  metrics.set("first_wait_mean_s", mean_of(all.first_waits_s, all.submitted - all.count(JobFate::Rejected)));
  metrics.set("turnaround_mean_s", mean_of(all.turnaround_s, all.count(JobFate::Completed)));
  metrics.set("queue_mean", waiting_.until(now_s) / now_s);
  metrics.set("preemptions", all.preemptions);
  metrics.set("backfilled", tallies_.backfilled);
  metrics.set("interruptions", tallies_.interruptions);
  metrics.set("resizes", tallies_.resizes);
  metrics.set("scattered", mean_of(tallies_.scattered_starts, tallies_.multi_node_starts));
  metrics.set("fragmentation", mean_of(stranded_.until(now_s), idle_.until(now_s) + blocked_.until(now_s)));

  GpuLedger ledger{};
  for (std::size_t use = 0; use < ledger.size(); ++use) {
    for (const GpuLedger& of_tenant : by_tenant_) {
      ledger.at(use) += of_tenant.at(use);
    }
    metrics.set(use_metrics.at(use), std::max(0.0, ledger.at(use)) / pool_.gpus());
  }
  metrics.set("time.blocked_s", blocked_.until(now_s) / pool_.gpus());
  metrics.set("time.idle_s", idle_.until(now_s) / pool_.gpus());
  metrics.set("time.out_of_service_s", out_of_service_.until(now_s) / pool_.gpus());
  const double productive_gpu_h = hours_of(ledger, {GpuUse::Productive});
  metrics.set("allocated_gpu_h", total_of(ledger) / hour_s);
  metrics.set("productive_gpu_h", productive_gpu_h);
  metrics.set("utilisation", total_of(ledger) / (pool_.gpus() * now_s));
  metrics.set("goodput", productive_gpu_h * hour_s / (pool_.gpus() * now_s));

  if (const double queued = all.count(JobFate::Queued); queued > all.submitted / 20) {
    notes.push_back(fmt::format(
        "{} still had {:.0f} of its {:.0f} jobs in the queue at the end. Their waits count only that far.",
        workload_, queued, all.submitted));
  }
  if (const double rejected = all.count(JobFate::Rejected); rejected > 0) {
    notes.push_back(fmt::format(
        "{} turned away {:.0f} of its jobs, for being larger than their partition or their tenant's quota.",
        workload_, rejected));
  }
}

void BatchBooks::write_groups(Metrics& metrics, std::vector<ResultTable>& tables, double now_s) const {
  const std::vector<MetricFamily> families = batch_metric_families(workload_, pool_);
  auto family = families.begin();
  const auto write_all = [&](const std::vector<Summary>& summaries, const std::vector<GpuLedger>& ledgers) {
    for (std::size_t group = 0; group < summaries.size(); ++group, ++family) {
      const Summary& summary = summaries[group];
      MetricWriter writer(metrics, family->prefix, *family->specs);
      writer.set("submitted", summary.submitted);
      writer.set("completed", summary.count(JobFate::Completed));
      writer.set("wait_mean_s", summary.mean_wait_s());
      writer.set("wait_p95_s", summary.wait_s(0.95));
      writer.set("preemptions", summary.preemptions);
      writer.set("allocated_gpu_h", total_of(ledgers[group]) / hour_s);
      writer.set("productive_gpu_h", hours_of(ledgers[group], {GpuUse::Productive}));
    }
  };
  const std::vector<Summary> tenants = summarise(by_tenant_.size(), &JobClaim::tenant, now_s);
  write_all(tenants, by_tenant_);
  write_all(summarise(by_partition_.size(), &JobClaim::partition, now_s), by_partition_);
  tables.push_back(tenant_table(tenants));
  tables.push_back(size_table(now_s));
  tables.push_back(job_table(now_s));
}

ResultTable BatchBooks::tenant_table(const std::vector<Summary>& tenants) const {
  using enum GpuUse;
  ResultTable table{workload_ + ".tenants",
                    fmt::format("The tenants of '{}', and what became of their GPU-hours", workload_),
                    {{"tenant", "tenant"},
                     {"submitted", "jobs", MetricUnit::Count},
                     {"wait_mean_s", "mean wait", MetricUnit::Seconds},
                     {"allocated_gpu_h", "allocated", MetricUnit::GpuHours},
                     {"productive_gpu_h", "productive", MetricUnit::GpuHours},
                     {"slowed_gpu_h", "slowed", MetricUnit::GpuHours},
                     {"overhead_gpu_h", "overhead", MetricUnit::GpuHours},
                     {"lost_gpu_h", "lost", MetricUnit::GpuHours}}};
  std::vector<std::size_t> order(tenants.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [this](std::size_t tenant) { return -total_of(by_tenant_[tenant]); });
  for (const std::size_t tenant : order) {
    const GpuLedger& ledger = by_tenant_[tenant];
    table.rows.push_back({Value::text(pool_.tenants[tenant].name), figure_cell(tenants[tenant].submitted),
                          figure_cell(tenants[tenant].mean_wait_s()), figure_cell(total_of(ledger) / hour_s),
                          figure_cell(hours_of(ledger, {Productive})),
                          figure_cell(hours_of(ledger, {Slowed})),
                          figure_cell(hours_of(ledger, {Checkpoint, Checking, Starting, Unused})),
                          figure_cell(hours_of(ledger, {Stalled, Recovering, Redone, Corrupt}))});
  }
  return table;
}

ResultTable BatchBooks::size_table(double now_s) const {
  ResultTable table{workload_ + ".sizes",
                    fmt::format("The waits of '{}' by job size", workload_),
                    {{"gpus_up_to", "GPUs, up to", MetricUnit::Count},
                     {"submitted", "jobs", MetricUnit::Count},
                     {"completed", "completed", MetricUnit::Count},
                     {"wait_mean_s", "mean wait", MetricUnit::Seconds},
                     {"wait_p95_s", "P95", MetricUnit::Seconds},
                     {"wait_max_s", "longest", MetricUnit::Seconds}}};
  const auto power_of = [](const JobClaim& claim) -> std::size_t {
    return std::bit_width(static_cast<unsigned>(claim.gpus - 1));
  };
  const std::vector<Summary> sizes = summarise(std::numeric_limits<int>::digits, power_of, now_s);
  for (std::size_t power = 0; power < sizes.size(); ++power) {
    if (const Summary& size = sizes[power]; size.submitted > 0) {
      table.rows.push_back({figure_cell(std::exp2(power)), figure_cell(size.submitted),
                            figure_cell(size.count(JobFate::Completed)), figure_cell(size.mean_wait_s()),
                            figure_cell(size.wait_s(0.95)), figure_cell(size.wait_s(1))});
    }
  }
  return table;
}

ResultTable BatchBooks::job_table(double now_s) const {
  ResultTable table{workload_ + ".jobs",
                    fmt::format("The jobs of '{}', the longest waits first", workload_),
                    {{"job", "job"},
                     {"tenant", "tenant"},
                     {"gpus", "GPUs", MetricUnit::Count},
                     {"submit_s", "arrived", MetricUnit::Seconds},
                     {"start_s", "started", MetricUnit::Seconds},
                     {"wait_s", "waited", MetricUnit::Seconds},
                     {"end_s", "ended", MetricUnit::Seconds},
                     {"outcome", "outcome"}}};
  std::vector<std::size_t> order(jobs_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + static_cast<std::ptrdiff_t>(std::min(order.size(), most_jobs_listed));
  const auto waited_s = [&](std::size_t job) {
    return records_[job].fate == JobFate::Rejected ? 0 : wait_s(job, now_s);
  };
  std::ranges::partial_sort(order, last, {}, [&](std::size_t job) { return std::pair(-waited_s(job), job); });
  order.erase(last, order.end());
  for (const std::size_t job : order) {
    const JobClaim& claim = jobs_[job].claim;
    table.rows.push_back(
        {Value::text(name_of(BatchJobId(job))), Value::text(pool_.tenants[claim.tenant].name),
         figure_cell(claim.gpus), figure_cell(claim.submit_s), figure_cell(records_[job].start_s),
         figure_cell(waited_s(job)), figure_cell(records_[job].end_s),
         Value::text(std::string(fate_names.at(static_cast<std::size_t>(records_[job].fate))))});
  }
  return table;
}

}  // namespace fleetdrill

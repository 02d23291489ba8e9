#include "models/scheduling/job_reader.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/scheduling/job_sections.hpp"
#include "models/scheduling/job_trace.hpp"

namespace fleetdrill {
namespace {

/// Safe on a terminal.
std::string printable(const std::string& name) {
  const std::string quoted = quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

void read_step_into(const Input& input, JobWork& work) {
  const Fields step(input, batch_step_section());
  work.compute_s = step.number("compute");
  work.all_reduce_bytes = step.number("all_reduce");
  work.memory_bound_share = step.number("memory_bound");
}

void read_checkpoint_into(const Input& input, JobWork& work) {
  if (input.value().is(Value::Kind::Boolean) && !input.value().as_boolean()) {
    work.checkpoint_every_s = infinity;
    return;
  }
  const Fields checkpoint(input, batch_checkpoint_section());
  work.checkpoint_every_s = checkpoint.number("every");
  work.checkpoint_stall_s = checkpoint.number("stall");
}

int read_gpu_count(const Input& input) {
  return static_cast<int>(input.read({"", ParamType::Integer, "", "", gpu_counts}));
}

/// Each with the sum of the weights up to it, from the smallest to the largest.
std::vector<std::pair<int, double>> read_sizes(const Input& input) {
  std::vector<std::pair<int, double>> sizes;
  if (input.value().is(Value::Kind::Map)) {
    for (const auto& [name, weight] : input.named()) {
      int gpus = 0;
      const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), gpus);
      if (error != std::errc() || end != name.data() + name.size() || gpus < 1 || gpus > gpu_counts.high) {
        weight.reject(
            fmt::format("{} is not a number of GPUs. Write sizes and weights like "
                        "{{\"1\": 60, \"8\": 30, \"64\": 10}}",
                        quote(name)));
      }
      sizes.emplace_back(gpus,
                         weight.read({"", ParamType::Number, "", "", {.high = 1e12, .above_low = true}}));
    }
  } else {
    for (const Input& size : input.one_or_many()) {
      sizes.emplace_back(read_gpu_count(size), 1);
    }
  }
  if (sizes.empty()) {
    input.reject("give at least one size");
  }
  std::ranges::sort(sizes);
  for (std::size_t place = 1; place < sizes.size(); ++place) {
    sizes[place].second += sizes[place - 1].second;
  }
  return sizes;
}

void read_length(const Fields& fields, JobSource& source) {
  if (fields.has("steps") == fields.has("run_time")) {
    fields.self().reject("give the jobs' length either as 'steps' or as 'run_time'");
  }
  if (fields.has("steps")) {
    source.pattern.work.steps = fields.number("steps");
    return;
  }
  const Input run_time = fields.input("run_time");
  if (!run_time.value().is(Value::Kind::Map)) {
    source.pattern.work.run_s = run_time.read({"", ParamType::Time, "", "", positive});
  } else if (run_time.value().find("median") == nullptr) {
    source.exponential_s = Fields(run_time, time_distribution_section()).number("mean");
  } else {
    source.run_time = read_time_distribution(run_time);
  }
}

void read_overestimate(const Fields& fields, JobSource& source) {
  if (!fields.has("overestimate")) {
    return;
  }
  fields.refuse_keys({"time_limit"}, "'overestimate' gives the limit too. Keep one of the two");
  const std::vector<Input> ends = fields.input("overestimate").one_or_many();
  const Param factor{"", ParamType::Number, "", "", {.high = 1e6, .above_low = true}};
  if (ends.empty() || ends.size() > 2 || ends.front().read(factor) > ends.back().read(factor)) {
    fields.reject("overestimate", "write one factor, or the least and the most, like [1.5, 4]");
  }
  source.least_overestimate = ends.front().read(factor);
  source.most_overestimate = ends.back().read(factor);
}

class JobReader {
 public:
  JobReader(const Fields& workload, const WorkloadSetting& setting, PoolReader& pool)
      : workload_(workload), setting_(setting), pool_(pool) {}

  std::vector<JobSource> read() && {
    int late_entries = 0;
    for (const Input& entry : workload_.input("jobs").one_or_many()) {
      const Fields fields(entry, batch_job_section());
      if (fields.has("file")) {
        read_file(fields);
      } else {
        read_drawn(fields);
        late_entries += sources_.back().pattern.claim.submit_s >= setting_.duration_s() ? 1 : 0;
      }
    }
    if (expected_jobs(sources_, setting_.duration_s()) == 0) {
      workload_.input("jobs").warn("none arrives before the end of the run");
    } else if (late_entries > 0) {
      workload_.input("jobs").warn(
          fmt::format("the run ends before the jobs of {} of its entries arrive", late_entries));
    }
    return std::move(sources_);
  }

 private:
  /// What a file's rows and drawn jobs both start from. No default is noted, since there may be a million.
  JobSource read_common(const Fields& fields) {
    JobSource source;
    JobClaim& claim = source.pattern.claim;
    claim.submit_s = fields.optional_number("at").value_or(0);
    claim.limit_s = fields.optional_number("time_limit").value_or(infinity);
    claim.min_gpus = fields.has("min_gpus") ? fields.integer("min_gpus") : 1;
    claim.priority = fields.has("priority") ? fields.integer("priority") : 0;
    claim.preemptible = !fields.has("preemptible") || fields.boolean("preemptible");
    read_overestimate(fields, source);
    JobWork& work = source.pattern.work;
    if (fields.has("step")) {
      read_step_into(fields.input("step"), work);
    } else {
      if (!usual_step_) {
        read_step_into(workload_.object("step"), usual_step_.emplace());
      }
      work = *usual_step_;
    }
    if (const Fields& owner = fields.has("checkpoint") ? fields : workload_; owner.has("checkpoint")) {
      read_checkpoint_into(owner.input("checkpoint"), work);
    }
    return source;
  }

  static std::string text_or_nothing(const Fields& fields, std::string_view key) {
    return fields.has(key) ? fields.text(key) : "";
  }

  void read_owners(const Fields& fields, JobClaim& claim) {
    const std::string tenant = text_or_nothing(fields, "tenant");
    const std::string partition = text_or_nothing(fields, "partition");
    std::string_view key = "tenant";
    try {
      claim.tenant = pool_.tenant_named(tenant, false);
      key = "partition";
      claim.partition = pool_.partition_named(partition, false);
    } catch (const InputError& error) {
      fields.reject(key, error.what());
    }
  }

  void read_drawn(const Fields& fields) {
    JobSource source = read_common(fields);
    JobClaim& claim = source.pattern.claim;
    source.pattern.name = printable(text_or_nothing(fields, "name"));
    read_owners(fields, claim);
    if (fields.has("rate")) {
      fields.refuse_keys({"count"}, "jobs come either at a 'rate' or all at once. Keep one of the two");
      source.rate_per_s = fields.number("rate");
      source.until_s = fields.optional_number("until").value_or(infinity);
      if (source.until_s <= claim.submit_s) {
        fields.reject("until", "it must be after 'at'");
      }
    } else {
      fields.refuse_keys({"until"}, "it ends a 'rate', and there is none");
      source.count = fields.has("count") ? fields.integer("count") : 1;
    }
    source.sizes = read_sizes(fields.input("gpus"));
    claim.gpus = source.sizes.back().first;
    const BatchPartition& partition = pool_.pool().partitions[claim.partition];
    if (is_too_large(claim)) {
      fields.reject("gpus",
                    fmt::format("a job of {} GPUs cannot run in the partition {}, which has {}", claim.gpus,
                                partition.name, std::ssize(partition.nodes) * pool_.pool().node_gpus));
    }
    if (!partition.is_elastic) {
      fields.refuse_keys({"min_gpus"}, fmt::format("the partition {} is coupled, so its jobs cannot shrink",
                                                   partition.name));
    }
    if (claim.min_gpus > claim.gpus) {
      fields.reject("min_gpus", "it is more than 'gpus'");
    }
    if (claim.limit_s != infinity && claim.limit_s > partition.limit_s) {
      fields.input("time_limit")
          .warn(fmt::format("it is cut to the limit of the partition {}", partition.name));
    }
    read_length(fields, source);
    sources_.push_back(std::move(source));
  }

  [[nodiscard]] bool is_too_large(const JobClaim& claim) const {
    return pool_.pool().nodes_for(claim.gpus) > std::ssize(pool_.pool().partitions[claim.partition].nodes);
  }

  JobSource source_of(const JobTraceRow& row, JobSource source, const std::string& tenant,
                      const std::string& partition) {
    auto& [name, claim, work] = source.pattern;
    name = printable(row.name);
    claim.submit_s += row.submit_s;
    claim.gpus = row.gpus;
    claim.min_gpus = row.min_gpus.value_or(claim.min_gpus);
    claim.priority = row.priority.value_or(claim.priority);
    claim.tenant = pool_.tenant_named(row.tenant.empty() ? tenant : row.tenant, true);
    claim.partition = pool_.partition_named(row.partition.empty() ? partition : row.partition, true);
    if (row.limit_s) {
      claim.limit_s = *row.limit_s;
      source.most_overestimate = 0;
    }
    work.steps = row.steps.value_or(0);
    work.run_s = row.run_s.value_or(0);
    work.compute_s = row.compute_s.value_or(work.compute_s);
    work.all_reduce_bytes = row.all_reduce_bytes.value_or(work.all_reduce_bytes);
    return source;
  }

  void read_file(const Fields& fields) {
    fields.refuse_keys({"rate", "until", "count", "name", "gpus", "steps", "run_time"},
                       "the 'file' gives this for each of its jobs");
    const JobSource common = read_common(fields);
    const std::string tenant = text_or_nothing(fields, "tenant");
    const std::string partition = text_or_nothing(fields, "partition");
    const Input file = fields.input("file");
    const std::shared_ptr<const JobTrace> trace = setting_.files().jobs(file);
    // By what is amiss: how many rows, and the first of them.
    std::map<std::string_view, std::pair<int, int>> doubts;
    for (const JobTraceRow& row : trace->rows) {
      try {
        sources_.push_back(source_of(row, common, tenant, partition));
      } catch (const InputError& error) {
        file.reject(fmt::format("{}, line {}: {}", file.text(), row.line, error.what()));
      }
      if (const std::string_view doubt = doubt_about(row, sources_.back().pattern.claim); !doubt.empty()) {
        ++doubts.try_emplace(doubt, 0, row.line).first->second.first;
      }
    }
    for (const auto& [doubt, rows] : doubts) {
      file.warn(fmt::format("{} of its {} jobs, the first on line {}, {}", rows.first, trace->rows.size(),
                            rows.second, doubt));
    }
    if (!trace->unread.empty()) {
      std::vector<std::string> headings;
      std::ranges::transform(trace->unread, std::back_inserter(headings), quote);
      file.note(fmt::format("these columns are not read: {}", fmt::join(headings, ", ")));
    }
  }

  [[nodiscard]] std::string_view doubt_about(const JobTraceRow& row, const JobClaim& claim) const {
    const BatchPartition& partition = pool_.pool().partitions[claim.partition];
    if (claim.submit_s >= setting_.duration_s()) {
      return "arrive after the end of the run";
    }
    if (is_too_large(claim)) {
      return "are larger than their partition, and will be turned away";
    }
    if (!partition.is_elastic && row.min_gpus.value_or(row.gpus) < row.gpus) {
      return "have 'min_gpus' but are in a coupled partition, where they cannot shrink";
    }
    return row.limit_s.value_or(0) > partition.limit_s ? "have their time limit cut to their partition's"
                                                       : "";
  }

  const Fields& workload_;
  const WorkloadSetting& setting_;
  PoolReader& pool_;
  std::optional<JobWork> usual_step_;
  std::vector<JobSource> sources_;
};

}  // namespace

std::vector<JobSource> read_job_sources(const Fields& workload, const WorkloadSetting& setting,
                                        PoolReader& pool) {
  return JobReader(workload, setting, pool).read();
}

double expected_jobs(const std::vector<JobSource>& sources, double duration_s) {
  double jobs = 0;
  for (const JobSource& source : sources) {
    const double span_s = std::min(duration_s, source.until_s) - source.pattern.claim.submit_s;
    if (span_s > 0) {
      jobs += source.rate_per_s > 0 ? source.rate_per_s * span_s : source.count;
    }
  }
  return jobs;
}

}  // namespace fleetdrill

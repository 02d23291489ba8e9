#include "sim/interop/sacct_jobs.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "models/core/units.hpp"
#include "sim/files/date_style.hpp"
#include "sim/files/job_trace_csv.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using enum SacctField;

constexpr double most_gpus = 2'097'152;

std::optional<double> whole_number(std::string_view text) {
  const std::optional<std::uint64_t> number = parse_number<std::uint64_t>(text);
  return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
}

/// The parts of "cpu=8,gres/gpu=2,node=1", without "gres/".
std::vector<std::string_view> resources_in(std::string_view list) {
  std::vector<std::string_view> items;
  for (std::size_t first = 0; first < list.size();) {
    const std::size_t end = std::min(list.find(',', first), list.size());
    std::string_view& item = items.emplace_back(trim_blanks(list.substr(first, end - first)));
    item.remove_prefix(item.starts_with("gres/") ? std::string_view("gres/").size() : 0);
    first = end + 1;
  }
  return items;
}

/// From "cpu=8,gres/gpu:h100=2,gres/gpu=2,gres/gpumem=0", or from the older "gpu:h100:2". Where there is a
/// count without a type, those by type are parts of it. No value if a count cannot be read.
std::optional<double> gpus_among(std::string_view resources) {
  std::optional<double> untyped;
  double typed = 0;
  for (const std::string_view item : resources_in(resources)) {
    if (!item.starts_with("gpu=") && !item.starts_with("gpu:")) {
      continue;
    }
    const std::size_t sign = item.find_last_of("=:");
    const std::optional<double> count = whole_number(item.substr(sign + 1));
    if (!count) {
      return std::nullopt;
    }
    if (item.substr(0, sign) == "gpu") {
      untyped = count;
    } else {
      typed += *count;
    }
  }
  return untyped.value_or(typed);
}

std::optional<double> recorded_nodes(const SacctRow& row) {
  constexpr std::string_view label = "node=";
  for (const std::string_view item : resources_in(row[AllocTres])) {
    if (item.starts_with(label)) {
      return whole_number(item.substr(label.size()));
    }
  }
  return whole_number(row[Nodes]);
}

class SacctJobReader {
 public:
  SacctJobReader(const std::vector<SacctRow>& rows, int node_gpus, ImportAccount& account)
      : rows_(rows), node_gpus_(node_gpus), account_(account) {
    for (const SacctRow& row : rows) {
      std::ranges::for_each(time_fields, [&](SacctField field) { dates_.observe(row[field]); });
      lists_gpus_ = lists_gpus_ || std::ranges::any_of(resource_fields, [&](SacctField field) {
                      return gpus_among(row[field]).value_or(1) > 0;
                    });
    }
    for (const SacctRow& row : rows) {
      for (const SacctField field : {Submit, Start, End}) {
        last_s_ = std::max(last_s_, time_s(row, field).value_or(0));
      }
    }
  }

  std::vector<SacctJob> read() {
    std::vector<SacctJob> jobs;
    std::set<std::pair<std::string, std::string>> runs;
    for (const SacctRow& row : rows_) {
      if (!runs.emplace(row[Id], row[Start]).second) {
        skip(row, "the same run of a job again");
      } else if (std::optional<SacctJob> job = job_of(row)) {
        jobs.push_back(std::move(*job));
      }
    }
    if (has_local_times_) {
      account_.assume("the times have no zone, so a change of the clocks among them is not allowed for");
    }
    std::ranges::sort(jobs, {}, [](const SacctJob& job) {
      return std::tuple(job.arrival_s, job.id.size(), std::string_view(job.id), job.start_s);
    });
    const double origin_s = jobs.empty() ? 0 : jobs.front().arrival_s;
    for (SacctJob& job : jobs) {
      job.arrival_s -= origin_s;
      job.start_s = job.start_s ? std::optional(*job.start_s - origin_s) : std::nullopt;
    }
    return jobs;
  }

 private:
  static constexpr std::array time_fields = {Submit, Eligible, Start, End};
  static constexpr std::array resource_fields = {AllocTres, AllocGres, ReqTres};

  void skip(const SacctRow& row, std::string_view why) { account_.skip(why, row.file->name, row.line); }
  void assume(const SacctRow& row, std::string_view what) { account_.assume(what, row.file->name, row.line); }

  /// Since 1970.
  std::optional<double> time_s(const SacctRow& row, SacctField field) {
    // SLURM_TIME_FORMAT=%s gives seconds since 1970. A smaller number is some spreadsheet's count of days.
    constexpr double earliest_stamp_s = 1e8;
    const std::string& cell = row[field];
    if (const std::optional<double> stamp_s = whole_number(cell);
        cell.empty() || stamp_s > earliest_stamp_s) {
      return stamp_s;
    }
    if (!looks_like_date(cell)) {
      row.file->reject(row.line, fmt::format("{} is not a date and a time. Run sacct with "
                                             "SLURM_TIME_FORMAT=standard",
                                             quote(cell)));
    }
    try {
      const Instant instant = dates_.read(cell);
      has_local_times_ = has_local_times_ || !instant.has_zone;
      return instant.seconds_since({});
    } catch (const InputError& error) {
      row.file->reject(row.line, error.what());
    }
  }

  /// `raw` is the same as a count of `raw_unit_s`.
  static std::optional<double> length_s(const SacctRow& row, SacctField field, SacctField raw,
                                        double raw_unit_s) {
    if (const std::optional<double> count = whole_number(row[raw]); count && row[field].empty()) {
      return *count * raw_unit_s;
    }
    const std::string& cell = row[field].empty() ? row[raw] : row[field];
    const std::optional<double> read_s = slurm_time_s(cell);
    if (!cell.empty() && !read_s) {
      row.file->reject(row.line, fmt::format("{} is not a length of time such as 1-02:30:00", quote(cell)));
    }
    return read_s != infinity ? read_s : std::nullopt;
  }

  double gpus_of_row(const SacctRow& row) {
    if (!lists_gpus_) {
      const std::optional<double> nodes = recorded_nodes(row);
      if (!nodes && !row[Nodes].empty()) {
        row.file->reject(
            row.line,
            fmt::format("{} is not a whole number of nodes. Run sacct with --noconvert", quote(row[Nodes])));
      }
      assume(row, nodes ? fmt::format("no record counts GPUs, so a job has all {} of each of its nodes",
                                      node_gpus_)
                        : "no record counts GPUs or nodes, so a job has 1 GPU; add AllocTRES to --format");
      return nodes ? *nodes * node_gpus_ : 1;
    }
    const auto* const field =
        std::ranges::find_if(resource_fields, [&](SacctField one) { return !row[one].empty(); });
    const std::optional<double> gpus = field != resource_fields.end() ? gpus_among(row[*field]) : 0;
    if (!gpus) {
      row.file->reject(row.line, fmt::format("the GPUs in {} are not a whole number", quote(row[*field])));
    }
    return *gpus;
  }

  std::optional<double> run_s(const SacctRow& row) {
    const std::optional<double> start_s = time_s(row, Start);
    const std::optional<double> end_s = time_s(row, End);
    std::optional<double> elapsed_s = length_s(row, Elapsed, ElapsedRaw, 1);
    if (!start_s && elapsed_s.value_or(0) == 0) {
      skip(row, "a job that never started, or has neither Start nor Elapsed");
      return std::nullopt;
    }
    if (row[State].starts_with("RUNNING") || (!end_s && !elapsed_s)) {
      assume(row, "a job that was still running ends where the records do");
    }
    if (!elapsed_s) {
      elapsed_s = end_s.value_or(last_s_) - *start_s;
    }
    if (*elapsed_s < 0) {
      skip(row, "a job that ends before it starts");
      return std::nullopt;
    }
    if (*elapsed_s == 0 && row[State].starts_with("CANCELLED")) {
      skip(row, "a job that was cancelled before it ran");
      return std::nullopt;
    }
    if (*elapsed_s == 0) {
      assume(row, "a job that ended within its first second takes 1 s");
    }
    return std::max(1.0, *elapsed_s);
  }

  std::optional<SacctJob> job_of(const SacctRow& row) {
    const std::optional<double> length = run_s(row);
    if (!length) {
      return std::nullopt;
    }
    const double gpus = gpus_of_row(row);
    if (gpus == 0 || gpus > most_gpus) {
      skip(row, gpus == 0 ? "a job with no GPU" : "a job with more GPUs than any cluster has");
      return std::nullopt;
    }
    if (const double nodes = std::ceil(gpus / node_gpus_); recorded_nodes(row).value_or(nodes) != nodes) {
      assume(row, fmt::format("a job that ran on another number of nodes than its GPUs fill, at {} a node, "
                              "now fills them",
                              node_gpus_));
    }
    SacctJob job{.id = row[Id],
                 .tenant = row[Account].empty() ? row[User] : row[Account],
                 .partition = row[Partition],
                 .start_s = time_s(row, Start),
                 .run_s = *length,
                 .limit_s = length_s(row, Timelimit, TimelimitRaw, minute_s),
                 .gpus = static_cast<int>(gpus)};
    // Until it is eligible a job waits for its owner or for another job, and not for nodes.
    const std::optional<double> submit_s = time_s(row, row[Eligible].empty() ? Submit : Eligible);
    if (!submit_s && !job.start_s) {
      skip(row, "a job with neither Submit nor Start");
      return std::nullopt;
    }
    if (!submit_s) {
      assume(row, "a job with no Submit arrives when it started");
    }
    job.arrival_s = std::min(submit_s.value_or(infinity), job.start_s.value_or(infinity));
    if (job.limit_s.value_or(0) == 0) {
      job.limit_s.reset();
      assume(row, "a job with no Timelimit has none, and so gets no nodes that are held for another");
    } else if (job.run_s > *job.limit_s) {
      job.run_s = *job.limit_s;
      assume(row, "a job that overran its limit needs just that long, and then completes");
    }
    return job;
  }

  const std::vector<SacctRow>& rows_;
  int node_gpus_;
  ImportAccount& account_;
  DateStyle dates_;
  /// Whether the site accounts for GPUs at all.
  bool lists_gpus_ = false;
  bool has_local_times_ = false;
  double last_s_ = 0;
};

}  // namespace

std::vector<SacctJob> sacct_jobs_of(const std::vector<SacctRow>& rows, int node_gpus,
                                    ImportAccount& account) {
  return SacctJobReader(rows, node_gpus, account).read();
}

}  // namespace fleetdrill

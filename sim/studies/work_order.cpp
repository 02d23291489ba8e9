#include "sim/studies/work_order.hpp"

#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/files/entry_log.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/to_value.hpp"
#include "sim/record/run_value.hpp"
#include "sim/studies/run_identity.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

class ReportLog {
 public:
  explicit ReportLog(fs::path order) : log_(order.replace_extension(".log")) {}

  [[nodiscard]] const EntryLog& entries() const { return log_; }

  void report(std::size_t position, std::string_view what, const Value& content) const {
    log_.append({fmt::format("{}:{}", position, what), to_json(content, JsonLayout::OneLine)});
  }

  void report_failure(std::size_t position, const std::exception_ptr& failure) const {
    try {
      std::rethrow_exception(failure);
    } catch (const InputError& error) {
      report(position, "bad-input", Value::text(error.what()));
    } catch (const EnvironmentError& error) {
      report(position, "environment", Value::text(error.what()));
    } catch (const std::exception& error) {
      report(position, "bug", Value::text(error.what()));
    }
  }

 private:
  EntryLog log_;
};

WorkReport report_from(LogEntry entry) {
  const std::size_t mark = entry.key.find(':');
  const std::string_view what = entry.key.substr(mark + 1);
  const Value content = parse_json(entry.text, "a worker's report");
  const std::optional<std::size_t> position = parse_number<std::size_t>(entry.key.substr(0, mark));
  if (!position) {
    throw InputError(fmt::format("a worker's report: {} names no run", quote(entry.key)));
  }
  WorkReport report{.position = *position, .worth_retrying = what == "environment"};
  if (what == "done") {
    report.outcome = {.result = run_from_value(content)};
  } else if (what == "bad-input") {
    report.outcome = {.failure = std::make_exception_ptr(InputError(content.as_text()))};
  } else if (what == "environment") {
    report.outcome = {.failure = std::make_exception_ptr(EnvironmentError(content.as_text()))};
  } else if (what == "bug") {
    report.outcome = {.failure = std::make_exception_ptr(InternalError(content.as_text()))};
  }
  return report;
}

const Value& entry_of(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  if (value == nullptr) {
    throw InputError(fmt::format("{}: this was not written for a worker: the key '{}' is missing",
                                 map.origin().describe(), key));
  }
  return *value;
}

Scenario read_variant_file(const fs::path& file) {
  const Value stored = read_json_file(file);
  Scenario scenario = read_scenario(entry_of(stored, "scenario"), {});
  const Variant& variant = scenario.variants.front();
  for (const auto& [key, digest] : named_file_digests(variant)) {
    if (entry_of(entry_of(stored, "files"), key).as_text() != digest) {
      throw EnvironmentError(fmt::format("the file at {} has changed, or differs on this machine", key));
    }
  }
  ensure(to_json(entry_of(stored, "metrics")) == to_json(to_value(names_of(variant.metrics))),
         "a resolved scenario has the metrics of the one it came from");
  return scenario;
}

}  // namespace

void write_variant_file(const fs::path& file, const Variant& variant) {
  const Value stored = MapBuilder()
                           .add("scenario", variant.resolved)
                           .add("files", named_file_digests(variant))
                           .add("metrics", names_of(variant.metrics))
                           .take();
  write_file_atomically(file, to_json(stored, JsonLayout::OneLine));
}

void write_work_order(const fs::path& order, const std::vector<OrderedRun>& runs) {
  const auto run_to_entry = [](const OrderedRun& run) {
    return MapBuilder()
        .add("position", run.position)
        .add("variant", run.variant_file)
        .add("settings", run_settings_to_value(run.options, run.network))
        .take();
  };
  write_file_atomically(
      order,
      to_json(MapBuilder().add("program", program_digest()).add("runs", list_of(runs, run_to_entry)).take()));
  // Made here, because an NFS client can miss for a minute a file that another machine has made.
  const ReportLog empty(order);
}

void carry_out_work_order(const fs::path& order) {
  const Value given = read_json_file(order);
  if (entry_of(given, "program").as_text() != program_digest()) {
    throw EnvironmentError("the program here is another build than the one that began the study");
  }
  const std::vector<Value>& runs = entry_of(given, "runs").items();
  const auto position_of = [&](std::size_t index) {
    return static_cast<std::size_t>(entry_of(runs[index], "position").as_number());
  };
  const ReportLog log(order);
  std::string file_at_hand;
  Scenario scenario;
  RunRequest request;
  const auto request_at = [&](std::size_t index) {
    if (const std::string& file = entry_of(runs[index], "variant").as_text();
        index == 0 || file != file_at_hand) {
      scenario = {};
      scenario = read_variant_file(order.parent_path() / file);
      file_at_hand = file;
    }
    request = run_settings_from_value(entry_of(runs[index], "settings"));
    request.variant = &scenario.variants.front();
    log.report(position_of(index), "begun", Value::null());
    return request;
  };
  run_each(runs.size(), request_at, {.jobs = 1}, [&](std::size_t index, const RunOutcome& outcome) {
    if (outcome.failure) {
      log.report_failure(position_of(index), outcome.failure);
    } else {
      log.report(position_of(index), "done", run_to_value(request.options.seed, outcome.result));
    }
  });
}

std::size_t read_work_reports(const fs::path& order, std::size_t start,
                              const std::function<void(WorkReport)>& take) {
  // Opened anew each time, since that is when NFS looks for what others wrote.
  return ReportLog(order).entries().scan(start, [&](LogEntry entry, LogSpan) { take(report_from(entry)); });
}

}  // namespace fleetdrill

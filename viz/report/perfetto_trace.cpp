#include "viz/report/perfetto_trace.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "sim/files/json_writer.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

/// In the order of EventKind. The jobs' tracks follow.
constexpr std::array<std::string_view, 7> event_tracks = {"Faults",     "Signals",   "Decisions", "Actions",
                                                          "Job events", "Incidents", "Drills"};

std::string json_text(std::string_view text) { return to_json(Value::text(std::string(text))); }

long long microseconds(double time_s) { return std::llround(time_s * 1e6); }

class PolicyTrace {
 public:
  PolicyTrace(const StudyPolicy& policy, std::size_t process, std::string& entries)
      : policy_(policy), run_(policy.first), process_(process), entries_(entries) {}

  void write() {
    add("M", 0, 0, "process_name",
        R"("args":{"name":)" + json_text(fmt::format("{}, seed {}", policy_.name, run_.seed)) + "}");
    for (std::size_t kind = 0; kind < event_tracks.size(); ++kind) {
      name_track(kind, event_tracks.at(kind));
    }
    std::ranges::for_each(run_.events, [this](const Event& event) { write_event(event); });
    write_fault_spans();
    write_job_states();
    std::ranges::for_each(run_.series, [this](const Series& series) { write_counter(series); });
  }

 private:
  void add(std::string_view phase, std::size_t track, double time_s, std::string_view name,
           std::string_view rest) {
    entries_ += fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},"ts":{},"name":{},{}}})",
                            entries_.empty() ? "" : ",\n", phase, process_, track_number(track),
                            microseconds(time_s), json_text(name), rest);
  }

  /// Thread numbers are taken to be unique across processes, and one like its process's is the main thread.
  [[nodiscard]] std::size_t track_number(std::size_t track) const { return process_ * 100'000 + track; }

  void name_track(std::size_t track, std::string_view name) {
    add("M", track, 0, "thread_name", R"("args":{"name":)" + json_text(name) + "}");
  }

  /// Each is a slice with no length, since an arrow cannot end on an instant.
  void write_event(const Event& event) {
    const auto track = static_cast<std::size_t>(event.kind);
    add("X", track, event.time_s, event_headline(event),
        fmt::format(R"("dur":0,"cat":"{}","args":{{"id":{},"cause":{},"subject":{},"detail":{}}})",
                    event_kind_name(event.kind), event.id.index(),
                    event.cause.valid() ? std::to_string(event.cause.index()) : "null",
                    json_text(event.subject), json_text(event.detail)));
    if (event.cause.valid()) {
      const Event& cause = run_.events[event.cause.index()];
      const std::string flow =
          fmt::format(R"("cat":"cause","id":{})", process_ * 10'000'000 + event.id.index());
      add("s", static_cast<std::size_t>(cause.kind), cause.time_s, "cause", flow);
      add("f", track, event.time_s, "cause", flow + R"(,"bp":"e")");
    }
  }

  /// They overlap, so they are asynchronous slices.
  void write_fault_spans() {
    std::map<std::size_t, double> ends_s;
    for (const AilmentSpan& span : run_.past.ailments()) {
      if (span.event.index() < run_.events.size()) {
        ends_s[span.event.index()] =
            std::max(ends_s[span.event.index()], std::min(span.end_s, policy_.duration_s));
      }
    }
    for (const auto& [index, end_s] : ends_s) {
      const Event& fault = run_.events[index];
      const std::string rest = fmt::format(R"("cat":"fault","id2":{{"local":"{}"}},"args":{{"subject":{}}})",
                                           index, json_text(fault.subject));
      add("b", 0, fault.time_s, spoken(fault.what), rest);
      add("e", 0, std::max(end_s, fault.time_s), spoken(fault.what), rest);
    }
  }

  void write_job_states() {
    for (std::size_t workload = 0; workload < run_.chains.phases.size(); ++workload) {
      const std::size_t track = event_tracks.size() + workload;
      name_track(track, policy_.workloads[workload].name);
      for (const JobPhaseSpan& span : run_.chains.phases[workload]) {
        add("X", track, span.start_s, job_phase_names.at(static_cast<std::size_t>(span.phase)),
            fmt::format(R"("dur":{},"cat":"job")", microseconds(span.end_s) - microseconds(span.start_s)));
      }
    }
  }

  /// A counter holds its last value, so it goes on through a bin that has none.
  void write_counter(const Series& series) {
    const std::string name = fmt::format("{}, {}", spoken(series.quantity), series.subject);
    for (std::size_t bin = 0; bin < series.values.size(); ++bin) {
      if (series.values[bin] && (bin == 0 || series.values[bin] != series.values[bin - 1])) {
        add("C", 0, static_cast<double>(bin) * run_.bin_s, name,
            fmt::format(R"("args":{{{}:{}}})", json_text("(" + series.unit + ")"), *series.values[bin]));
      }
    }
  }

  const StudyPolicy& policy_;
  const StudyRun& run_;
  std::size_t process_;
  std::string& entries_;
};

}  // namespace

std::string perfetto_trace(const Study& study) {
  std::string entries;
  for (std::size_t index = 0; index < study.policies.size(); ++index) {
    PolicyTrace(study.policies[index], index + 1, entries).write();
  }
  return "{\"traceEvents\":[\n" + entries + "\n]}\n";
}

}  // namespace fleetdrill

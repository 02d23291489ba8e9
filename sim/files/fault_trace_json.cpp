#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/units.hpp"
#include "sim/files/fault_trace_forms.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

struct Edge {
  double time_s = 0;
  Origin origin;
};

/// The events of one type of fault on one node.
struct History {
  std::string cause;
  std::vector<Edge> starts;
  std::vector<Edge> ends;
};

[[noreturn]] void refuse(const Value& value, std::string_view key, std::string_view wanted) {
  throw InputError(fmt::format("{}: {}: expected {}, but found {}", value.origin().describe(), key, wanted,
                               value.describe()));
}

const Value& field(const Value& event, std::string_view key) {
  const Value* value = event.find(key);
  if (value == nullptr) {
    throw InputError(
        fmt::format("{}: the key '{}' is missing; an event has node_id, event_time, event_type and "
                    "fault_type",
                    event.origin().describe(), key));
  }
  return *value;
}

std::string read_node(const Value& event) {
  constexpr double largest_exact_integer = 9e15;
  const Value& node = field(event, "node_id");
  if (node.is(Value::Kind::Number) && std::abs(node.as_number()) < largest_exact_integer) {
    return node.describe();
  }
  if (trim_blanks(node.as_text()).empty()) {
    refuse(node, "node_id", "a node's name in quotes");
  }
  return std::string(trim_blanks(node.as_text()));
}

Edge read_edge(const Value& event) {
  const Value& days = field(event, "event_time");
  if (!days.is(Value::Kind::Number) || days.as_number() < 0 || !std::isfinite(days.as_number() * day_s)) {
    refuse(days, "event_time", "a number of days from 0");
  }
  return {days.as_number() * day_s, event.origin()};
}

bool is_start(const Value& event) {
  const Value& type = field(event, "event_type");
  const std::string word = ascii_lowercase(trim_blanks(type.as_text()));
  if (word != "fault_start" && word != "fault_end") {
    refuse(type, "event_type", "'fault_start' or 'fault_end'");
  }
  return word == "fault_start";
}

/// From the general to the particular: "Hardware Failure: GPU: GPU Lost".
std::string describe_cause(const Value& type) {
  std::string cause = type.as_text();
  for (const std::string_view key : {"Level", "Class", "Desc"}) {
    if (const Value* part = type.find(key); part != nullptr && !part->as_text().empty()) {
      cause += (cause.empty() ? "" : ": ") + part->as_text();
    }
  }
  return cause;
}

/// Each end closes the oldest fault that is still open.
void pair_edges(const std::string& node, History& history, std::vector<TraceRecord>& records) {
  std::ranges::stable_sort(history.starts, {}, &Edge::time_s);
  std::ranges::stable_sort(history.ends, {}, &Edge::time_s);
  for (std::size_t index = 0; index < history.ends.size(); ++index) {
    if (index >= history.starts.size() || history.ends[index].time_s < history.starts[index].time_s) {
      throw InputError(
          fmt::format("{}: this fault_end on {} has no fault_start before it with the fault_type {}",
                      history.ends[index].origin.describe(), quote(node), quote(history.cause)));
    }
  }
  for (std::size_t index = 0; index < history.starts.size(); ++index) {
    TraceRecord record{.start_s = history.starts[index].time_s,
                       .end_s = infinity,
                       .node = node,
                       .detail = history.cause,
                       .origin = history.starts[index].origin.describe()};
    if (index < history.ends.size()) {
      record.end_s = history.ends[index].time_s;
    }
    records.push_back(std::move(record));
  }
}

}  // namespace

std::vector<TraceRecord> parse_json_trace(std::string_view text, const std::string& source) {
  const Value events = parse_json(text, source);
  if (!events.is(Value::Kind::List)) {
    refuse(events, "the trace", "a list of events in [ ]");
  }
  std::map<std::pair<std::string, std::string>, History> histories;
  for (const Value& event : events.items()) {
    if (!event.is(Value::Kind::Map)) {
      refuse(event, "an event", "an object in { }");
    }
    const Value& type = field(event, "fault_type");
    History& history = histories[{read_node(event), to_json(type, JsonLayout::OneLine)}];
    history.cause = describe_cause(type);
    (is_start(event) ? history.starts : history.ends).push_back(read_edge(event));
  }
  std::vector<TraceRecord> records;
  for (auto& [node_and_type, history] : histories) {
    pair_edges(node_and_type.first, history, records);
  }
  return records;
}

}  // namespace fleetdrill

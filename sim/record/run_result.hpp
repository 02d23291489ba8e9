#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/core/metrics.hpp"
#include "models/core/result_table.hpp"
#include "models/core/series.hpp"
#include "models/core/timeline.hpp"

namespace fleetdrill {

struct RunResult {
  Metrics metrics;
  /// What a reader of the metrics must know, such as work left unfinished. Whole sentences.
  std::vector<std::string> notes;
  /// By workload: the name of the link that held it back longest, if any did.
  std::map<std::string, std::string> bottlenecks;
  std::vector<ResultTable> tables;
  std::vector<Event> events;
  /// Events that came after the timeline was full.
  std::size_t events_dropped = 0;
  /// The width of each bin of every series. The first starts at time 0.
  double bin_s = 0;
  std::vector<Series> series;
  /// The health, holder and load of each part over time, as docs/records.md describes. Null unless recorded.
  Value history;
};

}  // namespace fleetdrill

#pragma once

#include <string>

namespace fleetdrill {

/// One outage from an operator's records.
struct TraceRecord {
  double start_s = 0;
  /// Infinite if the record has no end: the fault lasts until the node is repaired.
  double end_s = 0;
  /// As the file spells it.
  std::string node;
  /// A fault kind, or empty.
  std::string kind;
  /// The file's own words for the cause, or empty.
  std::string detail;
  /// File and line, for messages.
  std::string origin;
};

}  // namespace fleetdrill

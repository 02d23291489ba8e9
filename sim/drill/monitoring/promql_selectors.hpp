#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

struct SeriesSelector {
  /// Empty if it has no fixed name, as in `{__name__=~"DCGM.*"}`.
  std::string name;
  /// With its matchers.
  std::string text;
  /// What its matchers fix `alertname` to, or nothing.
  std::string alert;
};

/// Picks out what an expression reads. It must be valid, and spelt as Prometheus prints it.
std::vector<SeriesSelector> selectors_in(std::string_view expression);

}  // namespace fleetdrill

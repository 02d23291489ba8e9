#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fleetdrill {

/// One quantity over a run, as its mean in each of the run's equal bins.
struct Series {
  /// "step_time", "throughput", "tier_utilisation_mean", "tier_utilisation_peak" or "link_utilisation".
  std::string quantity;
  /// A workload, a tier or a link.
  std::string subject;
  std::string unit;
  std::vector<std::optional<double>> values;
};

}  // namespace fleetdrill

#pragma once

#include <string>
#include <vector>

#include "models/core/units.hpp"
#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/rule_files.hpp"
#include "sim/drill/monitoring/rule_manager.hpp"

namespace fleetdrill {

/// An alert of one set of labels, from when it fired until it resolved. Times are the run's.
struct FiredAlert {
  /// The position of its rule.
  std::size_t rule = 0;
  PromLabels labels;
  /// When its expression first gave a result.
  double pending_s = 0;
  double fired_s = 0;
  double resolved_s = infinity;
};

struct RuleResults {
  /// In the order of firing.
  std::vector<FiredAlert> alerts;
  std::vector<std::string> warnings;
};

/// Loads the archive into an empty Prometheus, and has it evaluate every rule at each of its times. Results
/// are stored there for the rules that read them. The manager decides when alerts fire and resolve.
RuleResults evaluate_rules(const std::vector<PromRule>& rules, const TelemetryArchive& archive,
                           double duration_s, PrometheusClient& prometheus, const RuleManager& manager);

}  // namespace fleetdrill

#include "models/policies/rules.hpp"

namespace fleetdrill {

void enact(const std::vector<Rule>& rules, Telemetry& telemetry, Actuator& actuator, const DecisionLog& log) {
  for (const Rule& rule : rules) {
    telemetry.watch(rule.watch, [&rule, &actuator, log](const Alert& alert) {
      const EventId decision = log(rule, alert);
      for (const ActionKind kind : rule.actions) {
        actuator.request({kind, alert.node, alert.job, decision, alert.earliest_s});
      }
    });
  }
}

}  // namespace fleetdrill

#pragma once

#include <string>
#include <vector>

#include "models/core/fields.hpp"
#include "models/policies/rules.hpp"

namespace fleetdrill {

/// How a policy keeps jobs running: a set of rules, and how long their actions take.
struct Remediation {
  std::string base;
  std::vector<Rule> rules;
  ActionTimes times;
};

std::vector<const Section*> remediation_sections();
Remediation read_remediation(const Input& input);

}  // namespace fleetdrill

#include "sim/scenario/policy.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {

const Section& policy_section() {
  static const std::string reconverge_help = [] {
    std::string help = "From a link's change to routes that reflect it, in fabric and WAN. Default:";
    for (const RoutingScheme& scheme : routing_schemes()) {
      help += fmt::format(" {} for `{}`,", scheme.default_reconverge, scheme.name);
    }
    help.pop_back();
    return help;
  }();
  static const Section section{
      "policies.NAME",
      "One way to run the fleet. Every policy meets the same faults.",
      {
          {"routing",
           ParamType::Choice,
           "How paths through a fabric are picked",
           "ecmp",
           {},
           names_of(routing_schemes())},
          {"reconverge", ParamType::Time, reconverge_help},
          {"wan_routing",
           ParamType::Choice,
           "How paths between clusters are picked: the live one of lowest round-trip time",
           "shortest",
           {},
           {"shortest"}},
          {"remediation", ParamType::Nested, "What is done about failures: a name, or an object"},
          {"set", ParamType::Nested,
           "Any other difference, from a dotted path to its value. It is applied after `--set`"},
      }};
  return section;
}

Policy read_policy(const Fields& fields) {
  const RoutingScheme& routing = routing_schemes()[fields.choice("routing")];
  // There is one way to route the WAN, but any other name must be refused.
  static_cast<void>(fields.choice("wan_routing"));
  return {&routing, fields.number("reconverge", routing.default_reconverge),
          read_remediation(fields.object("remediation"))};
}

Value apply_policy_overrides(const Fields& policy, Value scenario) {
  constexpr std::array<std::string_view, 6> common_to_all = {"version",  "title",    "seed",
                                                             "policies", "baseline", "expect"};
  const Input set = policy.object("set");
  if (!set.value().is(Value::Kind::Map)) {
    set.reject(fmt::format("expected an object from paths to values, but found {}", set.value().describe()));
  }
  for (const std::string& path : set.value().keys()) {
    if (std::ranges::find(common_to_all, std::string_view(path).substr(0, path.find('.'))) !=
        common_to_all.end()) {
      set.reject(fmt::format("a policy cannot set {}, which all policies have in common", quote(path)));
    }
    set_path(scenario, path, *set.value().find(path));
  }
  return scenario;
}

}  // namespace fleetdrill

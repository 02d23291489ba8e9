#include <fmt/format.h>

#include "injectors/arrivals.hpp"
#include "injectors/node_harm.hpp"
#include "models/state/profile_setting.hpp"

namespace fleetdrill {
namespace {

/// Assumed.
constexpr BySetting<std::string_view> usual_effects = {"crashes", "slow", "slow_links", "blind", "none"};

FaultSource read_drift(const Fields& fields, FaultSetting& setting) {
  const std::size_t which = fields.choice("setting");
  const NodeHarm harm = read_node_harm(fields, usual_effects.at(which));
  Arrivals arrivals(fields, setting, PartKind::Node);
  setting.expect_changes(fields, "fails_every", arrivals.expected_total_s() / harm.fails_every_s);
  const FaultEffect effect = [harm, which](Injector& injector, Impairment drift) {
    drift.effect = Effect::Drift;
    drift.which = static_cast<int>(which);
    harm.inflict(injector, drift);
  };
  const std::string detail = fmt::format("{}{}: {}", profile_setting_names.at(which),
                                         fields.has("has") ? " " + fields.text("has") : "", harm.describe());
  return [harm, source = std::move(arrivals).with(effect, detail)](Injector& injector) {
    harm.prepare(injector);
    source(injector);
  };
}

std::vector<Param> drift_params() {
  std::vector<Param> params = {
      {"setting",
       ParamType::Choice,
       "What differs from the approved profile",
       "driver",
       {},
       {profile_setting_names.begin(), profile_setting_names.end()}},
      {"has", ParamType::Text, "What the node has instead, for the timeline and the table of findings"},
  };
  std::ranges::move(
      node_harm_params("What it does. Default, by the setting in their order: `crashes`, `slow`, "
                       "`slow_links`, `blind` and `none` (assumed)"),
      std::back_inserter(params));
  return params;
}

}  // namespace

const FaultKind& drift_fault() {
  static const FaultKind kind =
      targeted_kind("drift",
                    "A setting of a node leaves the [approved profile](changes.md). A compliance fix, an "
                    "update of that setting "
                    "or the node's replacement ends it.",
                    drift_params(), read_drift);
  return kind;
}

}  // namespace fleetdrill

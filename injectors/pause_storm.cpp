#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

FaultSource read_pause_storm(const Fields& fields, FaultSetting& setting) {
  const double share = fields.number("to");
  Arrivals arrivals(fields, setting, PartKind::Cable);
  arrivals.require_tier(fields, setting.finder.topology(), Tier::Nic, "a NIC");
  return std::move(arrivals).with(plain_effect(Effect::Pause, share),
                                  "to " + format_quantity(share, Dimension::Share));
}

}  // namespace

const FaultKind& pause_storm_fault() {
  static const FaultKind kind =
      targeted_kind("pause_storm",
                    "A NIC hardly takes in any data. In a lossless fabric it pauses every link of the "
                    "cluster that has a connection toward it, and so "
                    "slows all others on those links too.",
                    {{"to", ParamType::Share, "The share of the time in which a paused link still sends",
                      "1%", some_of_whole}},
                    read_pause_storm);
  return kind;
}

}  // namespace fleetdrill

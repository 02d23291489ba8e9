#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

Arrivals wan_arrivals(const Fields& fields, FaultSetting& setting) {
  Arrivals arrivals(fields, setting, PartKind::Cable);
  arrivals.require_tier(fields, setting.finder.topology(), Tier::Wan, "a WAN link or a conduit");
  return arrivals;
}

FaultSource read_link_loss(const Fields& fields, FaultSetting& setting) {
  const double loss = fields.number("loss");
  return wan_arrivals(fields, setting)
      .with(plain_effect(Effect::Loss, loss), format_quantity(loss, Dimension::Share));
}

FaultSource read_link_delay(const Fields& fields, FaultSetting& setting) {
  const double extra_rtt_s = fields.number("extra_rtt");
  return wan_arrivals(fields, setting)
      .with(plain_effect(Effect::Delay, extra_rtt_s / 2),
            "by " + format_quantity(extra_rtt_s, Dimension::Time));
}

}  // namespace

const FaultKind& link_loss_fault() {
  static const FaultKind kind =
      targeted_kind("link_loss", "A WAN link drops packets at random.",
                    {{"loss",
                      ParamType::Share,
                      "The share that it drops. Its own `loss` applies if that is higher",
                      "",
                      {.high = 0.5, .above_low = true}}},
                    read_link_loss);
  return kind;
}

const FaultKind& link_delay_fault() {
  static const FaultKind kind =
      targeted_kind("link_delay", "A WAN link gets longer, as when the carrier moves it to another fibre.",
                    {{"extra_rtt",
                      ParamType::Time,
                      "What is added to its round-trip time",
                      "",
                      {.high = hour_s, .above_low = true}}},
                    read_link_delay);
  return kind;
}

}  // namespace fleetdrill

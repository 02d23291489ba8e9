#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

struct Flap {
  double down_s = 0;
  double every_s = 0;

  /// The link has just gone down for the `count`th time, counted from 0.
  void schedule_edges(Injector& injector, ImpairmentId id, double count) const {
    const double start_s = injector.state()[id].start_s;
    injector.clock().at(start_s + count * every_s + down_s, Rank::FaultEnd,
                        [&injector, id] { injector.state().set_amount(id, 1); });
    injector.clock().at(start_s + (count + 1) * every_s, Rank::FaultStart,
                        [flap = *this, &injector, id, count] {
                          if (injector.state()[id].active()) {
                            injector.state().set_amount(id, 0);
                            flap.schedule_edges(injector, id, count + 1);
                          }
                        });
  }
};

FaultSource read_link_flap(const Fields& fields, FaultSetting& setting) {
  const Flap flap{fields.number("down"), fields.number("every")};
  if (flap.down_s >= flap.every_s) {
    fields.reject("down", "it must be shorter than 'every', or the link never comes up");
  }
  Arrivals arrivals(fields, setting, PartKind::Cable);
  setting.expect_changes(fields, "every", arrivals.expected_total_s() / flap.every_s);
  const FaultEffect effect = [flap](Injector& injector, Impairment impairment) {
    impairment.effect = Effect::Capacity;
    impairment.amount = 0;
    impairment.intermittent = true;
    flap.schedule_edges(injector, injector.impair(impairment), 0);
  };
  return std::move(arrivals).with(effect, "down for " + format_quantity(flap.down_s, Dimension::Time) +
                                              " every " + format_quantity(flap.every_s, Dimension::Time));
}

}  // namespace

const FaultKind& link_flap_fault() {
  static const FaultKind kind =
      targeted_kind("link_flap", "A cable or a WAN link goes down and up, starting with down.",
                    {
                        {"down", ParamType::Time, "How long it is down each time", "", positive},
                        {"every", ParamType::Time, "The period", "", positive},
                    },
                    read_link_flap);
  return kind;
}

}  // namespace fleetdrill

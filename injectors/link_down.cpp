#include "injectors/arrivals.hpp"

namespace fleetdrill {

const FaultKind& link_down_fault() {
  static const FaultKind kind = targeted_kind(
      "link_down", "A cable or a WAN link carries nothing.", {},
      [](const Fields& fields, FaultSetting& setting) {
        return Arrivals(fields, setting, PartKind::Cable).with(plain_effect(Effect::Capacity, 0));
      });
  return kind;
}

}  // namespace fleetdrill

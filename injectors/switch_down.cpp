#include "injectors/arrivals.hpp"

namespace fleetdrill {

const FaultKind& switch_down_fault() {
  static const FaultKind kind = targeted_kind(
      "switch_down", "None of a switch's cables carries anything.", {},
      [](const Fields& fields, FaultSetting& setting) {
        return Arrivals(fields, setting, PartKind::Switch).with(plain_effect(Effect::Capacity, 0));
      });
  return kind;
}

}  // namespace fleetdrill

#pragma once

#include "models/routing/router.hpp"
#include "models/state/true_state.hpp"

namespace fleetdrill {

/// Carries a stuck NIC's pauses back through a lossless fabric, along the routes that lead to it. They stop
/// at the cluster's edge, since no pause crosses the WAN.
class PauseSpreading {
 public:
  PauseSpreading(Clock& clock, TrueState& state, const Router& router);

 private:
  void spread();

  TrueState& state_;
  const Router& router_;
  Deferred spread_;
};

}  // namespace fleetdrill

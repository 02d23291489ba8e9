#pragma once

#include "models/core/timeline.hpp"
#include "models/routing/router.hpp"
#include "models/state/true_state.hpp"

namespace fleetdrill {

/// The only way that news of a link reaches the router: late, by the policy's `reconverge`.
class Reconvergence {
 public:
  Reconvergence(Clock& clock, const Topology& topology, const TrueState& state, Router& router,
                Timeline& timeline, double delay_s);

 private:
  void on_links_changed(const std::vector<LinkId>& links, EventId cause);

  Clock& clock_;
  const Topology& topology_;
  const TrueState& state_;
  Router& router_;
  Timeline& timeline_;
  double delay_s_;
};

}  // namespace fleetdrill

#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "models/core/clock.hpp"
#include "models/steps/deployment.hpp"

namespace fleetdrill {

/// The transport's time-out: it fires once some connection has waited that long without a break. Outages of
/// different connections that overlap stall the job for longer, but do not add up to a time-out.
class CutWatch {
 public:
  /// `on_timeout` is given the dead links that transfers are waiting for.
  CutWatch(Clock& clock, const Deployment& deployment, const Router& router, double timeout_s,
           std::function<void(std::vector<LinkId>)> on_timeout);

  /// The dead links, sorted, that transfers wait for from now on.
  void update(std::vector<LinkId> dead_links);

 private:
  struct Snapshot {
    double since_s = 0;
    std::vector<LinkId> dead_links;
  };

  void arm();
  void check();
  [[nodiscard]] bool one_connection_was_cut_throughout() const;

  Clock& clock_;
  const Deployment& deployment_;
  const Router& router_;
  double timeout_s_;
  std::function<void(std::vector<LinkId>)> on_timeout_;
  /// Of the present stall, going back no further than the time-out.
  std::deque<Snapshot> snapshots_;
  Timer timer_;
};

}  // namespace fleetdrill

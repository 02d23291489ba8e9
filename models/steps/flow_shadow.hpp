#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "models/routing/transport.hpp"

namespace fleetdrill {

class QueueSolver;

/// A private copy of the network's flows, to work out what they get beside jobs in fast mode, which the
/// network never sees.
///
/// A flow's rate is not linear in the jobs' load: one that is capped, or limited elsewhere, cannot make up in
/// a pause for what a burst took. So its rates during each burst and between them are solved apart, and it is
/// paced at their mean over time.
class FlowShadow {
 public:
  /// Bytes a second, by link and queue.
  using Traffic = std::map<std::pair<LinkId, QueueIndex>, double>;

  struct Burst {
    /// The share of the time that it lasts. One job's bursts never overlap.
    double duty = 0;
    /// Averaged over the job's step.
    Traffic mean_rates;
  };

  FlowShadow(const TrueState& state, Transport& transport);
  ~FlowShadow();

  /// Copies the flows as they are now, and calls `visit(use, bytes_per_s)` with their rates if there were no
  /// jobs.
  void copy_flows(const std::function<void(const LinkUse&, double)>& visit);
  /// Paces the copied flows for these bursts, by job, and forgets them. With no burst, none is held back.
  void pace_flows(const std::vector<std::vector<Burst>>& jobs);

 private:
  [[nodiscard]] std::vector<double> rates_beside(const Traffic& traffic);
  void withhold(const Traffic& traffic, double share);

  const TrueState& state_;
  Transport& transport_;
  /// Made when first needed.
  std::unique_ptr<QueueSolver> solver_;
  /// By the solver's flow.
  std::vector<TransferId> transfers_;
};

}  // namespace fleetdrill

#pragma once

#include <set>
#include <vector>

#include "models/core/level.hpp"
#include "models/workloads/workload.hpp"

namespace fleetdrill {

/// The one measure of what each node and site can deliver, for the grading of incidents and for the report.
class SiteCapacity {
 public:
  struct Totals {
    double installed_gpus = 0;
    /// Those of nodes that are alive, connected and not cordoned.
    Level available_gpus;
    /// The same, each at the share of its speed that it has left.
    Level usable_gpus;
    /// The usable GPUs that inference holds, and the most that it has held.
    double serving_gpus = 0;
    double most_serving_gpus = 0;
  };

  /// `services` are the workloads that answer requests.
  SiteCapacity(const Fleet& fleet, std::set<JobId> services);

  [[nodiscard]] const Totals& of(ClusterId site) const { return sites_[site.index()]; }
  [[nodiscard]] bool is_available(NodeId node) const { return nodes_[node.index()].available_gpus > 0; }
  [[nodiscard]] double lost_gpus(NodeId node) const {
    return fleet_.topology[node].gpus - nodes_[node.index()].usable_gpus;
  }
  /// Whether inference holds it, or was the last to.
  [[nodiscard]] bool serves(NodeId node) const { return nodes_[node.index()].served_last; }
  [[nodiscard]] const Notifier<NodeId>& changed() const { return changed_; }

 private:
  struct NodeState {
    double available_gpus = 0;
    double usable_gpus = 0;
    double serving_gpus = 0;
    bool served_last = false;
  };

  void update(NodeId node);

  const Fleet& fleet_;
  std::set<JobId> services_;
  std::vector<NodeState> nodes_;
  std::vector<Totals> sites_;
  Notifier<NodeId> changed_;
};

}  // namespace fleetdrill

#pragma once

#include <map>
#include <optional>
#include <set>

#include "models/workloads/workload.hpp"

namespace fleetdrill {

/// Repairs nodes, switches and cables, any number at a time.
class RepairShop {
 public:
  /// With no `repair_s`, each repair's time is drawn.
  RepairShop(const Fleet& fleet, TrueState& state, std::optional<double> repair_s);

  /// A cordoned node that nobody holds. It is uncordoned when the repair is over and it passes a health
  /// check.
  void admit_node(NodeId node, EventId cause);
  /// Any part, where it stands. Does nothing if it has no outage that a repair would end.
  void admit_part(Part part, EventId cause);

 private:
  struct Work {
    double takes_s = 0;
    /// No value if there is nothing to do but wait.
    std::optional<Remedy> remedy;
  };

  [[nodiscard]] Work plan_work(Part part, EventId cause);
  void start_repair(Part part, EventId cause);
  void discharge_fit_nodes();
  [[nodiscard]] bool is_fit(NodeId node, EventId repair) const;

  Fleet fleet_;
  TrueState& state_;
  std::optional<double> repair_s_;
  std::set<Part> under_repair_;
  /// Repaired nodes whose fault has a set end that has not come yet, with the repair's event.
  std::map<NodeId, EventId> unfit_nodes_;
  std::map<Part, std::uint64_t> needless_repairs_;
  Deferred discharge_;
};

}  // namespace fleetdrill

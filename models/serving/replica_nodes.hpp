#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "models/serving/serving_plan.hpp"
#include "models/workloads/workload.hpp"

namespace fleetdrill {

/// What the site's operations do for a service.
struct ReplicaUpkeep {
  struct Spare {
    /// Not valid if there is none.
    NodeId node;
    double takes_s = 0;
  };

  /// Health checks have found the replica on these nodes to be dead.
  std::function<void(const std::vector<NodeId>&, EventId signal)> report;
  /// A node in place of a cordoned one.
  std::function<Spare(NodeId vacated, EventId cause)> promote;
  /// For a replica of several nodes, which finds them itself.
  double swap_s = 0;
  /// Whether a replica that has crashed is started again.
  bool restarts = true;
};

/// Where a replica runs.
struct ReplicaSeat {
  std::vector<NodeId> nodes;
  std::vector<GpuId> gpus;
  /// When its nodes can begin to load it.
  double ready_s = 0;
};

/// The nodes that a service holds, and which of their GPUs its replicas have. A node belongs to one pool, and
/// is released with its last replica.
class ReplicaNodes {
 public:
  /// Takes the nodes of time 0.
  ReplicaNodes(const Fleet& fleet, JobId holder, const ServingPlan& plan);

  /// For a replica of time 0, in order.
  ReplicaSeat first_seat(std::size_t pool, int replica);
  /// On a node that the pool holds, or else on one that it may grow onto. A dead node is passed over.
  std::optional<ReplicaSeat> grow(std::size_t pool);
  /// The same for one that leaves a cordoned node, which may also have a spare.
  std::optional<ReplicaSeat> replace(std::size_t pool, NodeId vacated, EventId cause,
                                     const ReplicaUpkeep& upkeep);
  void vacate(const ReplicaSeat& seat);

  /// No value for a node that it does not hold.
  [[nodiscard]] std::optional<std::size_t> pool_of(NodeId node) const;
  [[nodiscard]] double gpu_seconds() const { return gpu_s_ + gpus_ * (fleet_.clock.now_s() - since_s_); }

 private:
  struct Holding {
    std::size_t pool = 0;
    /// By the replicas that it has room for.
    std::vector<bool> used;
    double ready_s = 0;
  };

  void hold(std::size_t pool, NodeId node, double ready_s);
  void count_gpus(int change);
  [[nodiscard]] bool is_usable(NodeId node) const;
  [[nodiscard]] ReplicaSeat seat_on(std::size_t pool, const std::vector<NodeId>& nodes);
  std::optional<ReplicaSeat> share_node(std::size_t pool);
  std::optional<ReplicaSeat> take_among(std::size_t pool, std::vector<NodeId> candidates, double ready_s);

  Fleet fleet_;
  JobId holder_;
  const ServingPlan& plan_;
  std::map<NodeId, Holding> held_;
  double gpus_ = 0;
  double gpu_s_ = 0;
  double since_s_ = 0;
};

}  // namespace fleetdrill

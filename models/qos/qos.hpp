#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/core/fields.hpp"
#include "models/network/scheduler.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

/// The names of the classes that workloads have, by ClassId.
using ClassNames = std::vector<std::string>;

/// The class of a workload that names none. Its traffic carries no marking.
constexpr std::string_view unmarked_class = "default";

/// The class of this name. Otherwise rejects `place`, with a suggestion.
ClassId find_class(const ClassNames& classes, const std::string& name, const Input& place);

/// NVLink and the checkpoint store know no classes. PCIe does, since the NIC chooses what it fetches.
constexpr bool has_queues(Tier tier) { return tier != Tier::NvLink && tier != Tier::Storage; }

/// A cluster or the WAN: it has its own levels, and one scheduler on all its links.
struct QosDomain {
  /// By class. Queue 0 holds unmarked traffic.
  std::vector<QueueIndex> queues;
  /// By class: whether it leaves the domain without its marking.
  std::vector<bool> erases;
  std::vector<QueueRule> rules;
};

/// One policy's queues, and the one that a class is in on each link of its way.
class Qos {
 public:
  /// `domains` has the clusters in order, then the WAN.
  Qos(const Topology& topology, std::vector<QosDomain> domains);

  [[nodiscard]] const QueuePlan& plan() const { return plan_; }
  /// For traffic that still has its marking.
  [[nodiscard]] QueueIndex marked_queue(LinkId link, ClassId traffic_class) const {
    return domains_[plan_.scheduler_of_link[link.index()]].queues[traffic_class.index()];
  }
  /// For traffic that was sent in the cluster `source`.
  [[nodiscard]] QueueIndex queue(LinkId link, ClassId traffic_class, ClusterId source) const;
  [[nodiscard]] bool loses_marking_anywhere(ClassId traffic_class) const;
  [[nodiscard]] bool is_capped_anywhere(ClassId traffic_class) const;

 private:
  std::size_t wan_;
  /// After the WAN comes one for the links that know no classes.
  std::vector<QosDomain> domains_;
  QueuePlan plan_;
};

/// The rules of the link's queues: one plain queue if `qos` is null.
const std::vector<QueueRule>& rules_on(const Qos* qos, LinkId link);

}  // namespace fleetdrill

#include "models/qos/qos.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {

ClassId find_class(const ClassNames& classes, const std::string& name, const Input& place) {
  const auto found = std::ranges::find(classes, name);
  if (found == classes.end()) {
    place.reject(fmt::format("no workload has the class {}. {}", quote(name),
                             classes.empty() ? "There are no workloads." : suggest(name, classes)));
  }
  return ClassId(static_cast<std::size_t>(found - classes.begin()));
}

Qos::Qos(const Topology& topology, std::vector<QosDomain> domains)
    : wan_(topology.clusters().size()), domains_(std::move(domains)) {
  ensure(domains_.size() == wan_ + 1, "each cluster and the WAN is a domain");
  const std::size_t classes = domains_.front().queues.size();
  domains_.push_back({std::vector<QueueIndex>(classes), std::vector<bool>(classes), {QueueRule()}});
  for (const QosDomain& domain : domains_) {
    plan_.schedulers.push_back(domain.rules);
  }
  plan_.scheduler_of_link.reserve(topology.link_count());
  for (const Cable& cable : topology.cables()) {
    const std::size_t domain = cable.tier == Tier::Wan ? wan_ : cable.cluster.index();
    plan_.scheduler_of_link.insert(plan_.scheduler_of_link.end(), 2,
                                   static_cast<std::uint32_t>(has_queues(cable.tier) ? domain : wan_ + 1));
  }
}

QueueIndex Qos::queue(LinkId link, ClassId traffic_class, ClusterId source) const {
  const std::size_t here = plan_.scheduler_of_link[link.index()];
  const auto erased_by = [&](std::size_t earlier) {
    return earlier != here && domains_[earlier].erases[traffic_class.index()];
  };
  return here != source.index() && (erased_by(source.index()) || erased_by(wan_))
             ? 0
             : marked_queue(link, traffic_class);
}

bool Qos::loses_marking_anywhere(ClassId traffic_class) const {
  return std::ranges::any_of(domains_,
                             [&](const QosDomain& domain) { return domain.erases[traffic_class.index()]; });
}

bool Qos::is_capped_anywhere(ClassId traffic_class) const {
  return std::ranges::any_of(domains_, [&](const QosDomain& domain) {
    return domain.rules[domain.queues[traffic_class.index()]].cap < 1;
  });
}

const std::vector<QueueRule>& rules_on(const Qos* qos, LinkId link) {
  static const std::vector<QueueRule> plain(1);
  return qos != nullptr ? qos->plan().rules_of(link) : plain;
}

}  // namespace fleetdrill

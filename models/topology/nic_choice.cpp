#include "models/topology/nic_choice.hpp"

#include "models/core/errors.hpp"

namespace fleetdrill {

NicChoice choose_nics(const Topology& topology, GpuId from, GpuId to, bool pxn,
                      const std::function<bool(GpuId)>& usable) {
  const Node& sender = topology[topology.node_of(from)];
  const Node& receiver = topology[topology.node_of(to)];
  const bool one_cluster = sender.cluster == receiver.cluster;
  const bool keeps_to_rail = one_cluster && pxn && topology[sender.cluster].has_rails;
  for (int shift = 0; shift < receiver.gpus; ++shift) {
    const int rail = (topology.local_index(to) + shift) % receiver.gpus;
    const GpuId entry = receiver.gpu(rail);
    const int preferred = keeps_to_rail ? rail : topology.local_index(from);
    for (int offset = 0; offset < sender.gpus && (!usable || usable(entry)); ++offset) {
      const GpuId exit = sender.gpu((preferred + offset) % sender.gpus);
      if ((!one_cluster || topology[exit].island == topology[entry].island) && (!usable || usable(exit))) {
        return {exit, entry};
      }
    }
  }
  ensure(static_cast<bool>(usable), "the nodes of a cluster can reach each other");
  // With nothing to fail over to, it waits on its usual NICs.
  return choose_nics(topology, from, to, pxn, {});
}

}  // namespace fleetdrill

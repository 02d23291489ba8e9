#include "models/topology/switch_domains.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "models/topology/fabric_capacity.hpp"

namespace fleetdrill {
namespace {

/// Finds the GPUs that each switch's death strands, for all switches in one depth-first search: a child from
/// whose subtree no cable leads above its parent falls apart from the rest with that parent. GPUs are listed
/// in the order of the search, so each such piece is a range of that list.
class StrandedGpus {
 public:
  StrandedGpus(const Topology& topology, ClusterId cluster)
      : topology_(topology), visits_(topology.switches().size()) {
    for (const NodeId node : topology[cluster].nodes) {
      for (int local = 0; local < topology[node].gpus; ++local) {
        const GpuId gpu = topology[node].gpu(local);
        visits_[topology[gpu].edge.index()].gpus.push_back(gpu);
      }
    }
    for (const SwitchId device : topology[cluster].switches) {
      if (visits_[device.index()].order == 0) {
        search_from(device);
      }
    }
  }

  [[nodiscard]] std::vector<GpuId> without(SwitchId device) const {
    const Visit& visit = visits_[device.index()];
    const Span island = visits_[visit.root.index()].subtree;
    std::size_t rest = island.size() - visit.gpus.size();
    Span largest;
    for (const Span piece : visit.pieces) {
      rest -= piece.size();
      largest = piece.size() > largest.size() ? piece : largest;
    }
    std::vector<GpuId> stranded;
    if (largest.size() > rest) {
      append({island.begin, largest.begin}, stranded);
      append({largest.end, island.end}, stranded);
      return stranded;
    }
    stranded = visit.gpus;
    for (const Span piece : visit.pieces) {
      append(piece, stranded);
    }
    return stranded;
  }

 private:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::size_t size() const { return end - begin; }
  };

  struct Visit {
    std::vector<GpuId> gpus;
    /// From 1, and the lowest that a cable from its subtree reaches.
    std::size_t order = 0;
    std::size_t lowest = 0;
    std::size_t next_port = 0;
    SwitchId root;
    Span subtree;
    std::vector<Span> pieces;
  };

  void append(Span span, std::vector<GpuId>& gpus) const {
    std::ranges::copy(std::span(listed_).subspan(span.begin, span.size()), std::back_inserter(gpus));
  }

  void search_from(SwitchId root) {
    std::vector<SwitchId> stack;
    const auto enter = [&](SwitchId device) {
      Visit& visit = visits_[device.index()];
      visit.order = visit.lowest = ++entered_;
      visit.root = root;
      visit.subtree.begin = listed_.size();
      listed_.insert(listed_.end(), visit.gpus.begin(), visit.gpus.end());
      stack.push_back(device);
    };
    enter(root);
    while (!stack.empty()) {
      Visit& visit = visits_[stack.back().index()];
      const std::vector<Port>& ports = topology_[stack.back()].ports;
      if (visit.next_port == ports.size()) {
        visit.subtree.end = listed_.size();
        stack.pop_back();
        if (!stack.empty()) {
          hand_up(visit, visits_[stack.back().index()]);
        }
      } else if (const SwitchId peer = ports[visit.next_port++].peer; visits_[peer.index()].order > 0) {
        visit.lowest = std::min(visit.lowest, visits_[peer.index()].order);
      } else if (topology_[peer].role != SwitchRole::Gateway) {
        enter(peer);
      }
    }
  }

  static void hand_up(const Visit& child, Visit& parent) {
    parent.lowest = std::min(parent.lowest, child.lowest);
    if (child.lowest >= parent.order) {
      parent.pieces.push_back(child.subtree);
    }
  }

  const Topology& topology_;
  std::vector<Visit> visits_;
  std::vector<GpuId> listed_;
  std::size_t entered_ = 0;
};

void count_stranded(const Topology& topology, const std::vector<GpuId>& gpus, SwitchLoss& loss) {
  std::map<NodeId, int> counts;
  for (const GpuId gpu : gpus) {
    ++counts[topology.node_of(gpu)];
  }
  loss.gpus_cut_off = gpus.size();
  loss.nodes_affected = counts.size();
  for (const auto& [node, count] : counts) {
    loss.nodes_cut_off += count == topology[node].gpus ? 1 : 0;
  }
}

/// `rates` is indexed by switch.
void count_below(const Topology& topology, const Switch& device, const std::vector<SwitchRates>& rates,
                 SwitchLoss& loss) {
  for (const CableId cable : device.nic_cables) {
    if (!topology[cable].lower.valid()) {
      ++loss.below;
      loss.uplink_share_lost = 1;
    }
  }
  std::map<SwitchId, double> lost_bytes_per_s;
  for (const Port& port : device.ports) {
    if (const SwitchRole role = topology[port.peer].role; role < device.role || role == SwitchRole::Nic) {
      lost_bytes_per_s[port.peer] += topology[cable_of(port.link)].nominal_bytes_per_s;
    }
  }
  loss.below += lost_bytes_per_s.size();
  for (const auto& [peer, bytes_per_s] : lost_bytes_per_s) {
    loss.uplink_share_lost =
        std::max(loss.uplink_share_lost, bytes_per_s / rates[peer.index()].up_bytes_per_s);
  }
}

bool is_only_way_to_wan(const Topology& topology, SwitchId device) {
  const SwitchId gateway = topology[topology[device].cluster].gateway;
  const std::vector<Port>& ports = topology[gateway].ports;
  return ports.size() == 1 && ports.front().peer == device &&
         std::ranges::any_of(topology.wan(), [&](const WanLink& link) {
           return topology[link.cable].lower == gateway || topology[link.cable].upper == gateway;
         });
}

}  // namespace

std::vector<SwitchDomain> switch_domains(const Topology& topology, ClusterId cluster) {
  std::vector<SwitchRates> rates(topology.switches().size());
  std::map<SwitchRole, double> tier_bytes_per_s;
  for (std::size_t index = 0; index < rates.size(); ++index) {
    if (const Switch& device = topology.switches()[index]; device.cluster == cluster) {
      rates[index] = rates_of(topology, SwitchId(index));
      tier_bytes_per_s[device.role] += rates[index].down_bytes_per_s;
    }
  }
  const StrandedGpus stranded(topology, cluster);
  std::map<SwitchLoss, std::vector<SwitchId>> alike;
  for (const SwitchId id : topology[cluster].switches) {
    const double down_bytes_per_s = rates[id.index()].down_bytes_per_s;
    SwitchLoss loss{
        .role = topology[id].role,
        .tier_share_lost = down_bytes_per_s > 0 ? down_bytes_per_s / tier_bytes_per_s[topology[id].role] : 0,
        .parts_from_wan = is_only_way_to_wan(topology, id)};
    count_stranded(topology, stranded.without(id), loss);
    count_below(topology, topology[id], rates, loss);
    alike[loss].push_back(id);
  }
  std::vector<SwitchDomain> domains;
  domains.reserve(alike.size());
  for (auto& [loss, switches] : alike) {
    domains.push_back({loss, std::move(switches)});
  }
  std::ranges::stable_sort(domains, std::greater(), [](const SwitchDomain& domain) {
    return std::tuple(domain.loss.gpus_cut_off, domain.loss.uplink_share_lost, domain.loss.below);
  });
  return domains;
}

}  // namespace fleetdrill

#include "models/collectives/bundles.hpp"

#include <algorithm>

namespace fleetdrill {
namespace {

std::vector<BundleEnd> mirrored(const std::vector<BundleEnd>& ends) {
  std::vector<BundleEnd> mirror(ends.rbegin(), ends.rend());
  for (BundleEnd& end : mirror) {
    end.nvlink_domain = -end.nvlink_domain;
  }
  return mirror;
}

/// By receiver: its connections from senders in lower domains.
std::vector<int> demands_from_below(const std::vector<BundleEnd>& senders,
                                    const std::vector<BundleEnd>& receivers) {
  std::vector<int> demands;
  demands.reserve(receivers.size());
  auto sender = senders.begin();
  int below = 0;
  for (const BundleEnd& receiver : receivers) {
    for (; sender != senders.end() && sender->nvlink_domain < receiver.nvlink_domain; ++sender) {
      below += sender->ranks;
    }
    demands.push_back(below * receiver.ranks);
  }
  return demands;
}

/// The north-west corner rule: each sender in turn fills the first receivers that still lack connections.
/// Those up to its own domain have been filled by the senders before it, so no hop stays within a domain.
void add_upward_bundles(const std::vector<BundleEnd>& senders, const std::vector<BundleEnd>& receivers,
                        std::vector<Hop>& hops) {
  std::vector<int> demands = demands_from_below(senders, receivers);
  int above = 0;
  for (const BundleEnd& receiver : receivers) {
    above += receiver.ranks;
  }
  auto passed = receivers.begin();
  std::size_t open = 0;
  for (const BundleEnd& sender : senders) {
    for (; passed != receivers.end() && passed->nvlink_domain <= sender.nvlink_domain; ++passed) {
      above -= passed->ranks;
    }
    for (int supply = sender.ranks * above; supply > 0;) {
      while (demands[open] == 0) {
        ++open;
      }
      const int connections = std::min(supply, demands[open]);
      hops.push_back({.from = sender.rank,
                      .to = receivers[open].rank,
                      .weight = static_cast<double>(connections),
                      .connections = connections});
      supply -= connections;
      demands[open] -= connections;
    }
  }
}

}  // namespace

void add_bundles(const std::vector<BundleEnd>& senders, const std::vector<BundleEnd>& receivers,
                 std::vector<Hop>& hops) {
  add_upward_bundles(senders, receivers, hops);
  add_upward_bundles(mirrored(senders), mirrored(receivers), hops);
}

}  // namespace fleetdrill

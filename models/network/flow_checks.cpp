#include "models/network/flow_checks.hpp"

#include <algorithm>

#include "models/core/errors.hpp"

namespace fleetdrill {

void check_capacity(double bytes_per_s) { ensure(bytes_per_s >= 0, "a link's capacity is zero or more"); }

void check_links(std::span<const LinkUse> links, std::span<const double> capacities_bytes_per_s) {
  for (const LinkUse& use : links) {
    ensure(use.link.index() < capacities_bytes_per_s.size(), "a flow's links exist");
    ensure(use.coefficient >= 0 && use.coefficient < infinity, "a coefficient is finite, and zero or more");
  }
}

void check_flow(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s) {
  check_links(flow.links, capacities_bytes_per_s);
  ensure(flow.bytes >= 0, "a flow's size is zero or more");
  ensure(flow.weight > 0 && flow.weight < infinity, "a flow's weight is finite and positive");
  ensure(flow.cap_bytes_per_s >= 0, "a flow's cap is zero or more");
}

bool ends_at_once(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s) {
  const auto limits = [&](const LinkUse& use) {
    return use.coefficient > 0 && capacities_bytes_per_s[use.link.index()] < infinity;
  };
  return flow.bytes == 0 || (flow.cap_bytes_per_s == infinity && std::ranges::none_of(flow.links, limits));
}

}  // namespace fleetdrill

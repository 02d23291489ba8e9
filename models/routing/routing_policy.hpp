#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/core/fields.hpp"
#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {

enum class WanRouting : std::uint8_t { Shortest, Balanced };

/// A transport that has only so many bytes under way, and halves that on a loss.
struct WindowTransport {
  double window_bytes = 0;
  double packet_bytes = 0;

  /// The most that one stream gets.
  [[nodiscard]] double bytes_per_s(double rtt_s, double loss) const;
};

/// All that a policy says about where traffic goes.
struct RoutingPolicy {
  const RoutingScheme* scheme = nullptr;
  double reconverge_s = 0;
  int queue_pairs = 1;
  /// Every switch hashes alike, so that one tier's choice decides the next one's.
  bool shared_hash = false;
  bool nic_failover = false;
  double feedback_interval_s = 0;
  WanRouting wan_routing = WanRouting::Shortest;
  /// With no value the WAN's transport is rate-based, and loses nothing to distance.
  std::optional<WindowTransport> wan_window;
};

/// The routing keys of a policy, and the section nested in them.
std::vector<Param> routing_params();
const Section& wan_transport_section();

RoutingPolicy read_routing_policy(const Fields& policy);

}  // namespace fleetdrill

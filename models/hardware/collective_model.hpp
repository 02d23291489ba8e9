#pragma once

#include <array>
#include <limits>

#include "models/hardware/collective_op.hpp"
#include "models/hardware/fitted_param.hpp"
#include "models/hardware/profile_basis.hpp"
#include "models/hardware/protocol.hpp"

namespace fleetdrill {

/// What a collective library achieves within one NVLink domain, or across the fabric.
struct MediumModel {
  /// By protocol: what a channel spends on each hop, apart from copying.
  std::array<double, protocols.size()> step_s{};
  /// By operation: the share of the links' payload rate that it reaches.
  std::array<double, op_spellings.size()> efficiency{1, 1, 1, 1, 1, 1};
};

/// What separates links and collectives from their nominal rates. The defaults are the physical bound.
/// `collective_params` says what each means.
struct CollectiveModel {
  double nvlink_efficiency = 1;
  double pcie_efficiency = 1;
  double fabric_efficiency = 1;
  double nvlink_delay_s = 0;
  double nic_delay_s = 0;
  double switch_delay_s = 0;

  double launch_s = 0;
  double channel_bytes_per_s = std::numeric_limits<double>::infinity();
  double fabric_channels = 1;
  double drain_steps = 0;
  MediumModel nvlink;
  MediumModel fabric;

  double chunk_bytes = 0;
  double tree_efficiency = 1;
  double nvls_efficiency = 1;
  double nvls_setup_s = 0;

  double send_setup_s = 0;
  double send_peer_s = 0;
  double send_channel_bytes_per_s = std::numeric_limits<double>::infinity();
};

const FittedParams<CollectiveModel>& collective_params();

const Extent& collective_gpus_extent();
/// Small sizes across nodes have costs that those within one do not show.
const Extent& collective_bytes_extent(bool crosses_nodes);

/// A calibrated profile's figures are InfiniBand's. This adds what RoCE costs beyond them.
void adapt_to_roce(CollectiveModel& model);

}  // namespace fleetdrill

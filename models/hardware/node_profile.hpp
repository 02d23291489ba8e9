#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/core/fields.hpp"

namespace fleetdrill {

enum class Physics : std::uint8_t { Calibrated, Ideal };

/// What separates real hardware from its data sheet. The defaults are the physical bound.
struct Overheads {
  /// Shares of the nominal rate that are reached.
  double gemm_efficiency = 1;
  double attention_efficiency = 1;
  double memory_efficiency = 1;
  double nvlink_efficiency = 1;
  double pcie_efficiency = 1;
  double fabric_efficiency = 1;
  /// For one cable, with the software that drives it.
  double nvlink_delay_s = 0;
  double nic_delay_s = 0;
  double switch_delay_s = 0;
  /// The mean share by which a step runs late for no lasting reason.
  double jitter = 0;
};

/// One kind of server. Rates are nominal, for one GPU and one direction.
struct NodeProfile {
  std::string preset;
  int gpus = 0;
  double nic_bytes_per_s = 0;
  double nvlink_bytes_per_s = 0;
  double pcie_bytes_per_s = 0;
  double memory_bytes = 0;
  double memory_bytes_per_s = 0;
  double bf16_flops = 0;
  /// 0 if the GPU has no FP8 units.
  double fp8_flops = 0;
  /// Its NVSwitches can reduce (NVLS).
  bool reduces_in_nvswitch = false;
  Overheads overheads;
  /// Consecutive nodes that share one NVLink domain.
  int nodes_per_nvlink_domain = 1;
  /// In rising order: the GPUs whose NIC hangs off the other CPU socket, and what they get together.
  std::vector<int> cross_socket_gpus;
  double socket_bytes_per_s = 0;
  /// In rising order: the GPUs whose PCIe link has only this share of its lanes.
  std::vector<int> narrow_pcie_gpus;
  double narrow_pcie_share = 1;

  [[nodiscard]] double pcie_bytes_per_s_of(int gpu) const;
};

std::vector<const Section*> node_sections();
NodeProfile read_node_profile(const Input& input, Physics physics);

/// The overheads that come with a profile are InfiniBand's. This puts RoCE's in their place.
void adapt_to_roce(Overheads& overheads, Physics physics);

}  // namespace fleetdrill

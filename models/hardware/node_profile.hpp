#pragma once

#include <cstdint>
#include <string>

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
};

const Section& node_section();
NodeProfile read_node_profile(const Input& input, Physics physics);

}  // namespace fleetdrill

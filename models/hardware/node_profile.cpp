#include "models/hardware/node_profile.hpp"

#include <algorithm>
#include <vector>

namespace fleetdrill {
namespace {

struct Preset {
  std::string_view name;
  std::string_view nic;
  std::string_view nvlink;
  std::string_view memory;
  double pcie_bytes_per_s;
  double memory_bytes_per_s;
  double bf16_flops;
  double fp8_flops;
};

/// NVIDIA's data-sheet figures for the SXM parts, without sparsity.
const std::vector<Preset>& presets() {
  static const std::vector<Preset> table = {
      {"a100", "200Gbps", "300GB/s", "80GB", 32e9, 2.039e12, 312e12, 0},
      {"h100", "400Gbps", "450GB/s", "80GB", 64e9, 3.35e12, 989e12, 1979e12},
      {"h200", "400Gbps", "450GB/s", "141GB", 64e9, 4.8e12, 989e12, 1979e12},
  };
  return table;
}

/// Assumed round figures, not yet fitted to measurements, and so the same for every preset.
constexpr Overheads calibrated_overheads{
    .gemm_efficiency = 0.7,
    .attention_efficiency = 0.5,
    .memory_efficiency = 0.85,
    .nvlink_efficiency = 0.8,
    .fabric_efficiency = 0.95,
    .nvlink_delay_s = 0.5e-6,
    .nic_delay_s = 2e-6,
    .switch_delay_s = 0.5e-6,
    .jitter = 0.005,
};

constexpr Range link_rates{.low = 1, .high = 1e15};

}  // namespace

const Section& node_section() {
  static const Section section{
      "clusters.NAME.node",
      "The server. A preset's name alone stands for `{\"base\": NAME}`. Rates are for one GPU and one "
      "direction.",
      {
          {"base",
           ParamType::Choice,
           "The preset that the other keys change",
           "h100",
           {},
           names_of(presets())},
          {"gpus", ParamType::Integer, "GPUs in a node, each with its own NIC", "8", {1, 128}},
          {"nic", ParamType::Bandwidth, "Rate of a NIC. Default: the preset's", "", link_rates},
          {"nvlink", ParamType::Bandwidth, "Rate from a GPU to the NVSwitch. Default: the preset's", "",
           link_rates},
          {"pcie", ParamType::Bandwidth,
           "Rate from a GPU to its NIC. Default: the preset's, or the NIC's if that is higher", "",
           link_rates},
          {"memory", ParamType::Size,
           "A GPU's memory, for the warning that a job may not fit. Default: the preset's", "", positive},
      }};
  return section;
}

NodeProfile read_node_profile(const Input& input, Physics physics) {
  const Fields fields(input, node_section());
  const Preset& preset = presets()[fields.choice("base")];
  NodeProfile profile{
      .preset = std::string(preset.name),
      .gpus = fields.integer("gpus"),
      .nic_bytes_per_s = fields.number("nic", preset.nic),
      .nvlink_bytes_per_s = fields.number("nvlink", preset.nvlink),
      .memory_bytes = fields.number("memory", preset.memory),
      .memory_bytes_per_s = preset.memory_bytes_per_s,
      .bf16_flops = preset.bf16_flops,
      .fp8_flops = preset.fp8_flops,
      .overheads = physics == Physics::Ideal ? Overheads{} : calibrated_overheads,
  };
  // Whoever asks for a faster NIC means a server that can feed it.
  const double pcie_bytes_per_s = std::max(preset.pcie_bytes_per_s, profile.nic_bytes_per_s);
  profile.pcie_bytes_per_s = fields.number("pcie", exact_quantity(pcie_bytes_per_s, Dimension::Bandwidth));
  return profile;
}

}  // namespace fleetdrill

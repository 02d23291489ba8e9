#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/value.hpp"
#include "models/hardware/collective_op.hpp"
#include "models/hardware/compute_model.hpp"
#include "models/workloads/transformer.hpp"

namespace fleetdrill {

struct GemmPoint {
  Origin origin;
  Gemm gemm;
  double time_s = 0;
  GpuLoad load = GpuLoad::Burst;
};

/// A kernel that only reads and writes `bytes` of the GPU's memory. With no bytes it is an empty launch.
struct MemoryPoint {
  Origin origin;
  double bytes = 0;
  double time_s = 0;
};

/// On the node of `--node`, with `gpus_per_node` of its GPUs. Out of place, where the source has both.
struct CollectivePoint {
  Origin origin;
  CollectiveOp op = CollectiveOp::AllReduce;
  /// As nccl-tests prints it. Above 0.
  double bytes = 0;
  int nodes = 0;
  int gpus_per_node = 0;
  double time_s = 0;
};

enum class CopyPath : std::uint8_t { HostToDevice, DeviceToHost, PeerToPeer, NicToNic };

/// The rate of a long copy that has its path to itself, for one GPU and one direction.
struct BandwidthPoint {
  Origin origin;
  CopyPath path = CopyPath::PeerToPeer;
  double bytes_per_s = 0;
};

/// One row of a table of measured steps, which the step stage interprets.
struct StepRow {
  Origin origin;
  /// By the first name of each of `step_columns()`. Empty cells are left out, and a cell that starts with a
  /// number has a decimal point and no groups.
  std::map<std::string, std::string, std::less<>> cells;
  /// The unit in a column's heading, where it has one.
  std::map<std::string, std::string, std::less<>> units;
};

/// A batch of equal requests that had a replica to itself.
struct InferencePoint {
  Origin origin;
  /// Of the model, as the table has it.
  std::string name;
  Transformer model;
  int tp = 1;
  Precision precision = Precision::Bf16;
  int batch = 1;
  /// Of each request.
  double prompt_tokens = 0;
  double output_tokens = 1;
  /// Of all its prompts together, and the mean of its decode steps.
  std::optional<double> prefill_s;
  std::optional<double> decode_s;
  /// By `--leave-out`: it is predicted, and has no say in the fit.
  bool is_left_out = false;
};

/// All that the files of one fit hold.
struct Measurements {
  std::vector<GemmPoint> gemms;
  std::vector<MemoryPoint> memory_kernels;
  std::vector<CollectivePoint> collectives;
  std::vector<BandwidthPoint> bandwidths;
  std::vector<StepRow> steps;
  std::vector<InferencePoint> inference;
  /// From `--stack`, for rows that name none. Empty if it was not given.
  std::string stack;
};

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fleetdrill {

enum class CollectiveOp : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  SendReceive
};

/// As scenarios spell them, in the order of the enum.
const std::vector<std::string>& collective_op_names();
const std::string& op_name(CollectiveOp op);

/// nccl-tests' factor for bus bandwidth: the share of the buffer that a rank must send or receive.
double bus_factor(CollectiveOp op, std::size_t ranks);

/// One operation among some of a job's ranks.
struct Collective {
  CollectiveOp op = CollectiveOp::AllReduce;
  /// Rising. The first is the root of a broadcast.
  std::vector<int> ranks;
  /// The whole buffer of one rank, as nccl-tests prints it.
  double bytes = 0;
};

}  // namespace fleetdrill

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/hardware/protocol.hpp"

namespace fleetdrill {

enum class CollectiveOp : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  SendReceive
};

/// As scenarios and profiles spell them, in the order of the enum.
inline constexpr std::array op_spellings = {"all_reduce", "all_gather", "reduce_scatter",
                                            "all_to_all", "broadcast",  "send_receive"};
const std::vector<std::string>& collective_op_names();
const std::string& op_name(CollectiveOp op);

/// nccl-tests' factor for bus bandwidth: the share of the buffer that a rank must send or receive.
double bus_factor(CollectiveOp op, std::size_t ranks);

/// Such as "64 MiB": buffers are powers of two, or nearly.
std::string format_buffer_size(double bytes);

/// 0, 1, 2 and so on.
std::vector<int> first_ranks(int count);

/// One operation among some of a job's ranks.
struct Collective {
  CollectiveOp op = CollectiveOp::AllReduce;
  /// Rising. The first is the root of a broadcast.
  std::vector<int> ranks;
  /// The whole buffer of one rank, as nccl-tests prints it.
  double bytes = 0;
  /// Without one, the library takes the fastest.
  std::optional<Protocol> protocol;
};

}  // namespace fleetdrill

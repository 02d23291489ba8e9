#include "models/collectives/collective_op.hpp"

namespace fleetdrill {

const std::vector<std::string>& collective_op_names() {
  static const std::vector<std::string> names = {"all_reduce", "all_gather", "reduce_scatter",
                                                 "all_to_all", "broadcast",  "send_receive"};
  return names;
}

const std::string& op_name(CollectiveOp op) { return collective_op_names()[static_cast<std::size_t>(op)]; }

double bus_factor(CollectiveOp op, std::size_t ranks) {
  if (op == CollectiveOp::Broadcast || op == CollectiveOp::SendReceive) {
    return 1;
  }
  const double passes = op == CollectiveOp::AllReduce ? 2 : 1;
  return passes * static_cast<double>(ranks - 1) / static_cast<double>(ranks);
}

}  // namespace fleetdrill

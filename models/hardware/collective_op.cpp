#include "models/hardware/collective_op.hpp"

#include <numeric>

#include <fmt/format.h>

namespace fleetdrill {

const std::vector<std::string>& collective_op_names() {
  static const std::vector<std::string> names(op_spellings.begin(), op_spellings.end());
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

std::string format_buffer_size(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) {
    bytes /= 1024;
  }
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::vector<int> first_ranks(int count) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

}  // namespace fleetdrill

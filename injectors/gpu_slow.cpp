#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

FaultSource read_gpu_slow(const Fields& fields, FaultSetting& setting) {
  const double share = fields.number("to");
  return Arrivals(fields, setting, PartKind::Gpu)
      .with(plain_effect(Effect::Speed, share), "to " + format_quantity(share, Dimension::Share));
}

}  // namespace

const FaultKind& gpu_slow_fault() {
  static const FaultKind kind = targeted_kind(
      "gpu_slow", "A GPU computes more slowly.",
      {{"to", ParamType::Share, "The share of its speed that is left", "", some_of_whole}}, read_gpu_slow);
  return kind;
}

}  // namespace fleetdrill

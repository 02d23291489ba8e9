#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

FaultSource read_sdc(const Fields& fields, FaultSetting& setting) {
  const double chance = fields.number("per_step");
  return Arrivals(fields, setting, PartKind::Gpu)
      .with(plain_effect(Effect::Corruption, chance),
            format_quantity(chance, Dimension::Share) + " of steps");
}

}  // namespace

const FaultKind& sdc_fault() {
  static const FaultKind kind = targeted_kind(
      "sdc",
      "A GPU gives wrong results and raises no error. From the first spoilt step, all the job's steps and "
      "checkpoints are corrupt.",
      {{"per_step", ParamType::Share, "The chance that it spoils a step that it touches", "", up_to_whole}},
      read_sdc);
  return kind;
}

}  // namespace fleetdrill

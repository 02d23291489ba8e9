#include "injectors/arrivals.hpp"

namespace fleetdrill {
namespace {

FaultSource read_gpu_crash(const Fields& fields, FaultSetting& setting) {
  const int xid = fields.integer("xid", xid_fell_off_the_bus);
  if (!is_fatal_xid(xid)) {
    fields.input("xid").warn("this Xid is not a fatal one, so no policy will take it for a crash");
  }
  return Arrivals(fields, setting, PartKind::Gpu).with(crash_effect(xid), "Xid " + std::to_string(xid));
}

}  // namespace

FaultEffect crash_effect(int xid) {
  return [xid](Injector& injector, Impairment impairment) {
    impairment.effect = Effect::Crash;
    impairment.xid = xid;
    impairment.remedy = remedy_for_xid(xid);
    injector.impair(impairment);
  };
}

const FaultKind& gpu_crash_fault() {
  static const FaultKind kind =
      targeted_kind("gpu_crash", "A GPU dies, and the job on it hangs.",
                    {{"xid",
                      ParamType::Integer,
                      "The error that it reports, which also decides how long a repair takes. Default: 79",
                      "",
                      {1, 999}}},
                    read_gpu_crash);
  return kind;
}

}  // namespace fleetdrill

#pragma once

#include <string>
#include <vector>

#include "injectors/fault_kind.hpp"

namespace fleetdrill {

/// The keys `kind`, `target`, `at`, `mtbf` and `for`, which say where and when a fault strikes.
const Section& arrivals_section();

/// A kind that has those keys and then its own.
FaultKind targeted_kind(std::string_view name, std::string_view help, const std::vector<Param>& params,
                        FaultSource (*read)(const Fields&, FaultSetting&));

/// Where and when one entry of `faults` strikes: once on every match, or on each match as a Poisson process.
class Arrivals {
 public:
  Arrivals(const Fields& fields, FaultSetting& setting, PartKind target);

  /// For a fault of links: refuses a target with a link of another tier. `wanted` is how people call that
  /// tier.
  void require_tier(const Fields& fields, const Topology& topology, Tier tier, std::string_view wanted) const;

  /// How long all its faults are expected to last within the run, if none is repaired.
  [[nodiscard]] double expected_total_s() const;

  /// `detail` goes on the timeline.
  [[nodiscard]] FaultSource with(FaultEffect effect, std::string detail = {}) &&;

 private:
  void schedule(Injector& injector) const;
  void schedule_on(Injector& injector, Part part, RandomStream stream, std::uint64_t number,
                   double after_s) const;

  std::string kind_;
  std::string stream_name_;
  std::vector<Part> parts_;
  std::optional<double> at_s_;
  std::optional<double> mtbf_s_;
  double for_s_;
  double duration_s_;
  double expected_faults_ = 0;
  FaultEffect effect_;
  std::string detail_;
};

}  // namespace fleetdrill

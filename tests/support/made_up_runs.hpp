#pragma once

#include <list>
#include <map>
#include <string>

#include "sim/studies/comparison.hpp"

namespace fleetdrill {

/// A comparison of given numbers, with no simulation behind it.
///
/// A metric's name settles its declaration: "JOB.time.X_s" is in a ledger, "JOB.goodput" is a share that
/// should be high, "fleet.faults" has no good direction, and any other is a time that should be low.
class MadeUpRuns {
 public:
  /// The first policy added is the baseline. Each of its jobs holds `gpus`.
  MadeUpRuns& add(const std::string& policy, const std::map<std::string, Samples>& metrics, int gpus = 3600);
  MadeUpRuns& note(std::size_t policy, std::size_t seed_index, const std::string& note);

  [[nodiscard]] const Comparison& comparison() const { return comparison_; }

 private:
  std::list<std::string> names_;
  std::list<Variant> variants_;
  Comparison comparison_;
};

}  // namespace fleetdrill

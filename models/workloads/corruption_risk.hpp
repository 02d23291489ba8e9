#pragma once

#include <cstdint>
#include <map>

#include "models/steps/stepper.hpp"

namespace fleetdrill {

/// Which step each corrupting GPU of a job will spoil first. Drawing that once, instead of at every step,
/// keeps steps from becoming events. The draw has no memory, so it may be made anew at any step's start.
class CorruptionRisk {
 public:
  /// The fault touches the step numbered `step` and all later ones.
  void expose(ImpairmentId id, const Impairment& fault, std::uint64_t step) {
    constexpr double unreachable = 0x1p62;
    const double trials = fault.stream.fork("steps").trials_to_success(step, fault.amount);
    if (trials < unreachable) {
      spoilt_steps_[id] = step + static_cast<std::uint64_t>(trials) - 1;
    }
  }
  void forget(ImpairmentId id) { spoilt_steps_.erase(id); }
  void clear() { spoilt_steps_.clear(); }

  struct Strike {
    std::uint64_t step = Stepper::never;
    ImpairmentId source;
  };

  [[nodiscard]] Strike first_strike() const {
    Strike first;
    for (const auto& [source, step] : spoilt_steps_) {
      first = step < first.step ? Strike{step, source} : first;
    }
    return first;
  }

 private:
  std::map<ImpairmentId, std::uint64_t> spoilt_steps_;
};

}  // namespace fleetdrill

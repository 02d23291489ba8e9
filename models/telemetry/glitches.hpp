#pragma once

#include "models/core/unit_poisson.hpp"
#include "models/telemetry/sensor.hpp"

namespace fleetdrill {

/// What one signal reports on parts that have nothing wrong with them. The same under every policy.
class Glitches {
 public:
  Glitches(Signal signal, const Instruments& instruments);

  /// For a counter: the errors in the bursts after `from_s` and up to `to_s`.
  [[nodiscard]] double errors(Subject subject, double from_s, double to_s) const;
  /// For another signal: how far it is off toward the bad side, by noise and any glitch.
  [[nodiscard]] double offset(Subject subject, double time_s) const;
  [[nodiscard]] double most_noise() const { return most_noise_; }
  [[nodiscard]] double most_offset() const { return most_noise_ + rate_.size; }
  /// `after_s` itself while one may be under way.
  [[nodiscard]] double next_s(Subject subject, double after_s) const;

 private:
  [[nodiscard]] UnitPoisson arrivals_of(Subject subject) const {
    return UnitPoisson(stream_.fork(subject.index()));
  }

  GlitchRate rate_;
  double longest_s_;
  double most_noise_;
  RandomStream stream_;
  RandomStream noise_stream_;
};

}  // namespace fleetdrill

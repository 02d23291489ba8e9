#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace fleetdrill {

/// The distribution of step times, in bounded memory.
class StepStatistics {
 public:
  void add(double step_s, double count);

  [[nodiscard]] std::optional<double> mean_s() const;
  /// Of the population, since it has every step.
  [[nodiscard]] std::optional<double> deviation_s() const;
  /// By nearest rank. It is a step that occurred, at most 0.1% above the exact one.
  [[nodiscard]] std::optional<double> quantile_s(double share) const;

 private:
  struct Bin {
    double count = 0;
    double longest_s = 0;
  };

  std::map<std::uint64_t, Bin> bins_;
  double count_ = 0;
  double mean_s_ = 0;
  double squared_deviations_ = 0;
};

}  // namespace fleetdrill

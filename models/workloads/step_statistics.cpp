#include "models/workloads/step_statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fleetdrill {

void StepStatistics::add(double step_s, double count) {
  // A positive double's bits rise with it, so its exponent and ten more bits make bins 0.1% wide.
  constexpr unsigned dropped_bits = 42;
  Bin& bin = bins_[std::bit_cast<std::uint64_t>(step_s) >> dropped_bits];
  bin.count += count;
  bin.longest_s = std::max(bin.longest_s, step_s);

  // Welford's update, which loses nothing when the steps are nearly equal.
  count_ += count;
  const double offset_s = step_s - mean_s_;
  mean_s_ += offset_s * (count / count_);
  squared_deviations_ += count * offset_s * (step_s - mean_s_);
}

std::optional<double> StepStatistics::mean_s() const {
  return count_ > 0 ? std::optional(mean_s_) : std::nullopt;
}

std::optional<double> StepStatistics::deviation_s() const {
  return count_ > 0 ? std::optional(std::sqrt(std::max(0.0, squared_deviations_) / count_)) : std::nullopt;
}

std::optional<double> StepStatistics::quantile_s(double share) const {
  double below = 0;
  for (const auto& [key, bin] : bins_) {
    below += bin.count;
    if (below >= share * count_) {
      return bin.longest_s;
    }
  }
  return std::nullopt;
}

}  // namespace fleetdrill

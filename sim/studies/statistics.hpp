#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace fleetdrill {

/// One quantity, seed by seed. A seed may have no value.
using Samples = std::vector<std::optional<double>>;

struct Estimate {
  /// The seeds that had a value.
  std::size_t count = 0;
  std::optional<double> mean;
  /// Half the width of the interval around the mean. There is none from fewer than two values.
  std::optional<double> margin;

  [[nodiscard]] std::optional<double> low() const;
  [[nodiscard]] std::optional<double> high() const;
  [[nodiscard]] bool excludes_zero() const;
};

/// The mean with its two-sided Student-t interval. Identical values give exactly that value and no width.
Estimate estimate_mean(const Samples& samples, double confidence = 0.95);

/// `policy - baseline` for each seed where both have a value.
Samples paired_differences(const Samples& policy, const Samples& baseline);

}  // namespace fleetdrill

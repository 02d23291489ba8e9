#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/core/metrics.hpp"
#include "sim/studies/statistics.hpp"

namespace fleetdrill {

// Numbers as people are shown them. No value is "-".

/// "12,345", "45.2" or "0.031": whole digits are never dropped.
std::string format_amount(double amount);

/// "1,024".
std::string count_text(std::size_t count);

/// "1 seed", "1,024 GPUs".
std::string counted(std::size_t count, std::string_view noun);

/// "91.3%", "12.5 min", "1,204".
std::string format_metric(std::optional<double> value, MetricUnit unit);

/// The mean alone. A count is "6" only if every seed gave that, and else "6.00".
std::string format_mean(const Estimate& estimate, MetricUnit unit);

/// The mean and its interval in one unit: "12.5 ± 0.4 min".
std::string format_estimate(const Estimate& estimate, MetricUnit unit);

/// The same with a sign. Shares differ by percentage points: "+20.1 ± 2.9 pts".
std::string format_difference(const Estimate& difference, MetricUnit unit);

/// Amounts that add up to a whole, all with the decimals that suit the whole, so that they line up. An amount
/// too small to show is "~0".
class PartsOf {
 public:
  explicit PartsOf(double whole);

  [[nodiscard]] std::string amount(std::optional<double> part) const;
  [[nodiscard]] std::string estimate(const Estimate& part) const;
  [[nodiscard]] std::string difference(const Estimate& change) const;

 private:
  [[nodiscard]] bool vanishes(double part) const;

  int decimals_;
};

}  // namespace fleetdrill

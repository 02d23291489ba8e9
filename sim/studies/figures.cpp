#include "sim/studies/figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

constexpr int most_decimals = 9;
constexpr double percent = 0.01;

struct Scale {
  double size = 1;
  std::string_view suffix;
};

Scale time_scale(double time_s) {
  // Minutes and larger start at two, since "90 s" reads better than "1.5 min".
  constexpr std::array<Scale, 3> long_times = {{{day_s, " d"}, {hour_s, " h"}, {minute_s, " min"}}};
  constexpr std::array<Scale, 3> short_times = {{{1, " s"}, {1e-3, " ms"}, {1e-6, " us"}}};
  for (const Scale& scale : long_times) {
    if (time_s >= 2 * scale.size) {
      return scale;
    }
  }
  for (const Scale& scale : short_times) {
    if (time_s >= scale.size || time_s == 0) {
      return scale;
    }
  }
  return {1e-9, " ns"};
}

Scale scale_for(double magnitude, MetricUnit unit) {
  switch (unit) {
    case MetricUnit::Seconds:
      return time_scale(magnitude);
    case MetricUnit::Share:
      return {percent, "%"};
    case MetricUnit::GigabytesPerSecond:
      return {1, " GB/s"};
    case MetricUnit::Watts:
      return magnitude >= 1e6 ? Scale{1e6, " MW"} : Scale{1e3, " kW"};
    case MetricUnit::KilowattHours:
      return magnitude >= 1e4 ? Scale{1e3, " MWh"} : Scale{1, " kWh"};
    case MetricUnit::GpuHours:
      return {1, " GPU-h"};
    case MetricUnit::Money:
    case MetricUnit::Count:
      break;
  }
  return {};
}

/// Enough for three digits, or for two below 1.
int decimals_for(double magnitude) {
  if (magnitude == 0) {
    return 0;
  }
  const int first_digit = static_cast<int>(std::floor(std::log10(magnitude)));
  return std::clamp((first_digit < 0 ? 1 : 2) - first_digit, 0, most_decimals);
}

std::string with_decimals(double number, int decimals) {
  std::string digits = fmt::format("{:.{}f}", std::abs(number), number == 0 ? 0 : decimals);
  for (std::size_t end = std::min(digits.find('.'), digits.size()); end > 3;) {
    end -= 3;
    digits.insert(end, 1, ',');
  }
  return fmt::format("{}{}", number < 0 ? "-" : "", digits);
}

bool is_whole(double number) { return number == std::round(number); }

/// More decimals if `distance` would otherwise round to nothing.
int decimals_to_show(double distance, int decimals) {
  while (distance != 0 && decimals < most_decimals && std::abs(distance) * std::pow(10.0, decimals) <= 0.5) {
    ++decimals;
  }
  return decimals;
}

enum class Shown : std::uint8_t { Mean, MeanAndMargin, Difference };

std::string written(const Estimate& estimate, MetricUnit unit, Shown shown) {
  if (!estimate.mean) {
    return "-";
  }
  const bool is_difference = shown == Shown::Difference;
  const bool with_margin = shown != Shown::Mean && estimate.margin;
  const double magnitude = std::max(std::abs(*estimate.mean), with_margin ? *estimate.margin : 0);
  const Scale scale = scale_for(magnitude, unit);
  const double mean = *estimate.mean / scale.size;
  const double margin = estimate.margin.value_or(0) / scale.size;
  const bool exact_count = unit == MetricUnit::Count && is_whole(mean) && margin == 0;
  int decimals = exact_count ? 0 : decimals_for(magnitude / scale.size);
  if (unit == MetricUnit::Share && !is_difference) {
    // 99.98% must not read as 100%.
    decimals = decimals_to_show(mean - 100, std::max(decimals, mean == 100 ? 0 : 1));
  }
  return fmt::format("{}{}{}{}", is_difference && mean > 0 ? "+" : "", with_decimals(mean, decimals),
                     with_margin ? " ± " + with_decimals(margin, decimals) : "",
                     unit == MetricUnit::Share && is_difference ? " pts" : scale.suffix);
}

}  // namespace

std::string format_amount(double amount) { return format_metric(amount, MetricUnit::Count); }

std::string format_metric(std::optional<double> value, MetricUnit unit) {
  return written({.mean = value}, unit, Shown::Mean);
}

std::string format_mean(const Estimate& estimate, MetricUnit unit) {
  return written(estimate, unit, Shown::Mean);
}

std::string format_estimate(const Estimate& estimate, MetricUnit unit) {
  return written(estimate, unit, Shown::MeanAndMargin);
}

std::string format_difference(const Estimate& difference, MetricUnit unit) {
  return written(difference, unit, Shown::Difference);
}

PartsOf::PartsOf(double whole) : decimals_(decimals_for(std::abs(whole))) {}

bool PartsOf::vanishes(double part) const { return decimals_to_show(part, decimals_) > decimals_; }

std::string PartsOf::amount(std::optional<double> part) const {
  if (!part) {
    return "-";
  }
  return vanishes(*part) ? "~0" : with_decimals(*part, decimals_);
}

std::string PartsOf::estimate(const Estimate& part) const {
  const bool nothing_to_show = part.mean && part.margin && vanishes(*part.mean) && vanishes(*part.margin);
  return part.margin && !nothing_to_show ? fmt::format("{} ± {}", amount(part.mean), amount(part.margin))
                                         : amount(part.mean);
}

std::string PartsOf::difference(const Estimate& change) const {
  const double mean = change.mean.value_or(0);
  return fmt::format("{}{}", mean > 0 && !vanishes(mean) ? "+" : "", estimate(change));
}

std::string count_text(std::size_t count) { return format_amount(static_cast<double>(count)); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

}  // namespace fleetdrill

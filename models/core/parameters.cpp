#include "models/core/parameters.hpp"

#include <fmt/format.h>

namespace fleetdrill {

std::optional<Dimension> dimension_of(ParamType type) {
  switch (type) {
    case ParamType::Time:
      return Dimension::Time;
    case ParamType::Size:
      return Dimension::Size;
    case ParamType::Bandwidth:
      return Dimension::Bandwidth;
    case ParamType::Frequency:
      return Dimension::Frequency;
    case ParamType::Share:
      return Dimension::Share;
    default:
      return std::nullopt;
  }
}

std::string describe_range(const Param& param) {
  const std::optional<Dimension> dimension = dimension_of(param.type);
  const Range& range = param.range;
  if ((!dimension && param.type != ParamType::Integer && param.type != ParamType::Number) ||
      range.low == -infinity) {
    return "";
  }
  const auto written = [&](double value) {
    return dimension ? exact_quantity(value, *dimension) : fmt::format("{}", value);
  };
  const std::string low = range.low == 0 ? "0" : written(range.low);
  if (range.high == infinity) {
    return fmt::format("{} {}", range.above_low ? "above" : "at least", low);
  }
  if (range.above_low) {
    return fmt::format("above {} and at most {}", low, written(range.high));
  }
  return range.low == range.high ? low : fmt::format("from {} to {}", low, written(range.high));
}

}  // namespace fleetdrill

#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "models/core/value.hpp"

namespace fleetdrill {

inline Value text_cell(std::string_view text) { return Value::text(std::string(text)); }

/// Null for no value, and for a time that never came.
inline Value figure_cell(std::optional<double> figure) {
  return figure && std::isfinite(*figure) ? Value::number(*figure) : Value::null();
}

inline Value count_cell(std::size_t count) { return Value::number(static_cast<double>(count)); }

}  // namespace fleetdrill

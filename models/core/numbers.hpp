#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace fleetdrill {

/// A finite number that is all of `text`.
template <typename Number = double>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_all = error == std::errc() && end == text.data() + text.size();
  return is_all && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

}  // namespace fleetdrill

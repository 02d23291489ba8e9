#pragma once

#include <cstdint>
#include <string>

#include "models/core/value.hpp"

namespace fleetdrill {

enum class JsonLayout : std::uint8_t {
  /// An item a line, except that lists and small maps of plain values stay on one.
  Indented,
  OneLine,
};

/// The same tree always gives the same bytes, and each number reads back exactly. There is no final line
/// end. A number that is not finite is a bug, and throws InternalError.
std::string to_json(const Value& value, JsonLayout layout = JsonLayout::Indented);

/// A string as it is, and anything else as JSON on one line.
std::string text_or_json(const Value& value);

}  // namespace fleetdrill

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

}  // namespace fleetdrill

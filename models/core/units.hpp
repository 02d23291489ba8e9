#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace fleetdrill {

// Quantities are doubles in base units, and their names end in the unit: _s, _bytes, _bytes_per_s, _per_s.

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double minute_s = 60;
constexpr double hour_s = 3600;
constexpr double day_s = 86400;

enum class Dimension : std::uint8_t { Time, Size, Bandwidth, Frequency, Share };

/// Reads "400Gbps", "1GiB", "1h30min" or "25%" into base units. Throws InputError with the cause alone: the
/// caller knows the place.
double parse_quantity(std::string_view text, Dimension dimension);

/// Text that `parse_quantity` reads back as exactly this value.
std::string exact_quantity(double value, Dimension dimension);

/// Three digits in the handiest unit, for people.
std::string format_quantity(double value, Dimension dimension);

/// How such a quantity is written, for messages and the reference.
std::string_view quantity_example(Dimension dimension);

}  // namespace fleetdrill

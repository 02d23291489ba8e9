#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/units.hpp"

namespace fleetdrill {

enum class ParamType : std::uint8_t {
  Time,
  Size,
  Bandwidth,
  Frequency,
  Share,
  Integer,
  Number,
  Text,
  Choice,
  Boolean,
  /// An object or a list, which its reader takes apart.
  Nested,
};

/// In base units. `low` itself is allowed unless `above_low` is set.
struct Range {
  double low = 0;
  double high = infinity;
  bool above_low = false;
};

constexpr Range positive{.above_low = true};
constexpr Range up_to_whole{.high = 1};
constexpr Range some_of_whole{.high = 1, .above_low = true};

/// The one declaration of a scenario key. Parsing, errors and the reference page all come from it.
struct Param {
  std::string_view name;
  ParamType type = ParamType::Nested;
  std::string_view help;
  /// The default as a user would write it. Empty if there is none, or if it depends on other keys.
  std::string_view fallback;
  Range range;
  std::vector<std::string> choices;
};

/// The keys that one object of a scenario may have.
struct Section {
  /// Where it stands, such as "clusters.NAME.fabric".
  std::string title;
  std::string_view help;
  std::vector<Param> params;
  /// Keys that it has in common with other sections.
  const Section* shared = nullptr;
};

std::optional<Dimension> dimension_of(ParamType type);

/// "from 1 to 64", "above 0 s", or nothing if any value of the type will do.
std::string describe_range(const Param& param);

/// The `name` of each entry of a registry, for a parameter's choices.
template <typename Entries>
std::vector<std::string> names_of(const Entries& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) {
    names.emplace_back(entry.name);
  }
  return names;
}

}  // namespace fleetdrill

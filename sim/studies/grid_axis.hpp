#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/value.hpp"

namespace fleetdrill {

constexpr std::size_t most_grid_points = 100'000;

struct VariedPath {
  std::string path;
  std::vector<Value> values;
};

/// Paths that vary together. There is at least one, and all have the same number of values.
using GridAxis = std::vector<VariedPath>;

/// Reads what follows `--vary`: "PATH=a,b,c", where an item is JSON, else a string, or a range such as
/// "0..8:2" or "5min..80min*2". An item "PATH=a" starts another path. Throws InputError with the cause alone.
GridAxis parse_grid_axis(std::string_view text);

}  // namespace fleetdrill

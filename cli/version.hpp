#pragma once

#include <string_view>

namespace fleetdrill {

/// Of what `--json` prints. Raised only if a key goes or changes its meaning.
constexpr int output_format_version = 1;

std::string_view program_version();

}  // namespace fleetdrill

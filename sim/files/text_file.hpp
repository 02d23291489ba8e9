#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace fleetdrill {

constexpr std::size_t largest_input_bytes = 128'000'000;

/// A file or a pipe as valid UTF-8 whose lines end in "\n", whether it was saved with a byte-order mark, as
/// UTF-16, or with the line ends of Windows. Throws InputError.
std::string read_text_file(const std::filesystem::path& path,
                           std::size_t largest_bytes = largest_input_bytes);

}  // namespace fleetdrill

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace fleetdrill {

/// Output for people fits this many columns.
constexpr std::size_t page_width = 100;

/// One line with every control character and invalid byte spelled out, so that users' text cannot steer a
/// terminal or fake a line of output.
std::string printable(std::string_view text);

/// In a terminal's columns.
std::size_t display_width(std::string_view text);

/// With its middle left out if it is wider than `width`.
std::string shortened(std::string_view text, std::size_t width);

/// Printable lines of at most `width` columns, broken at spaces, each with its line end. A longer word stays
/// whole.
std::string paragraph(std::string_view text, std::size_t width = page_width);

/// Writes to standard output. Throws EnvironmentError.
void print(std::string_view text);

/// One printable line on standard error, such as "warning: ...".
void tell(std::string_view label, std::string_view message);

}  // namespace fleetdrill

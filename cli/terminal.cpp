#include "cli/terminal.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include <fmt/format.h>
#include <unistd.h>

#include "models/core/errors.hpp"
#include "sim/files/descriptor.hpp"
#include "sim/files/text.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::optional<char32_t> character = take_character(text);
    if (character && !is_control(*character)) {
      append_character(shown, *character);
    } else if (character && *character != byte) {
      shown += fmt::format("\\u{:04x}", static_cast<unsigned>(*character));
    } else {
      shown += fmt::format("\\x{:02x}", byte);
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and shows it in how much it pads.
  const std::size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) {
    return std::string(text);
  }
  // Names that share a long start mostly differ at their ends.
  std::string_view rest = text;
  std::string_view head;
  while (display_width(head) + 2 <= width / 2) {
    take_character(rest);
    head = text.substr(0, text.size() - rest.size());
  }
  while (!rest.empty() && display_width(head) + 1 + display_width(rest) > width) {
    take_character(rest);
  }
  return fmt::format("{}…{}", head, rest);
}

std::string paragraph(std::string_view text, std::size_t width) {
  const std::string safe = printable(text);
  std::string lines;
  std::size_t used = 0;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (used > 0) {
      const bool fits = used + 1 + display_width(word) <= width;
      lines += fits ? ' ' : '\n';
      used = fits ? used + 1 : 0;
    }
    lines += word;
    used += display_width(word);
  }
  return lines + '\n';
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) {
    const std::string why = system_complaint();
    throw EnvironmentError("cannot write to standard output: " + why);
  }
}

void tell(std::string_view label, std::string_view message) {
  // If standard error fails there is nowhere left to say so.
  std::ignore = write_all(STDERR_FILENO, fmt::format("{}: {}\n", label, printable(message)));
}

}  // namespace fleetdrill

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

/// Removes the first UTF-8 character from `text`, which must not be empty. If it is not valid, removes one
/// byte and gives nothing.
std::optional<char32_t> take_character(std::string_view& text);

void append_character(std::string& text, char32_t character);

/// The position of the first byte that is not valid UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);

/// True for what a terminal would obey rather than show, the marks that reverse the writing direction
/// included.
bool is_control(char32_t character);

/// Without the blanks at either end, even the invisible ones that come with pasted text.
std::string_view trim_blanks(std::string_view text);

std::string ascii_lowercase(std::string_view text);

/// In lower case, and with nothing else, so that spellings of one name compare equal.
std::string letters_and_digits(std::string_view text);

/// Without their ends. Line N is at position N - 1.
std::vector<std::string_view> lines_of(std::string_view text);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

constexpr bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

}  // namespace fleetdrill

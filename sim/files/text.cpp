#include "sim/files/text.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <boost/locale/utf.hpp>

namespace fleetdrill {

namespace utf = boost::locale::utf;

std::optional<char32_t> take_character(std::string_view& text) {
  const auto* next = text.begin();
  const utf::code_point character = utf::utf_traits<char>::decode(next, text.end());
  if (character == utf::illegal || character == utf::incomplete) {
    text.remove_prefix(1);
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(next - text.begin()));
  return character;
}

void append_character(std::string& text, char32_t character) {
  utf::utf_traits<char>::encode(character, std::back_inserter(text));
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t position = text.size() - rest.size();
    if (!take_character(rest)) {
      return position;
    }
  }
  return std::string_view::npos;
}

bool is_control(char32_t character) {
  const auto within = [character](char32_t low, char32_t high) {
    return character >= low && character <= high;
  };
  return character < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069);
}

std::string_view trim_blanks(std::string_view text) {
  constexpr std::array<std::string_view, 7> blanks = {" ",      "\t",     "\n",    "\u00A0",
                                                      "\u200B", "\u202F", "\uFEFF"};
  for (std::size_t size_before = text.size() + 1; text.size() < size_before;) {
    size_before = text.size();
    for (const std::string_view blank : blanks) {
      text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
      text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
    }
  }
  return text;
}

std::string ascii_lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
  return lower;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string letters_and_digits(std::string_view text) {
  std::string kept = ascii_lowercase(text);
  std::erase_if(kept, [](char letter) { return !is_letter(letter) && !is_digit(letter); });
  return kept;
}

}  // namespace fleetdrill

#include "models/core/errors.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

constexpr std::size_t longest_quote = 80;
constexpr std::size_t most_choices_listed = 16;

bool same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

/// Edits between two words, ignoring case. Swapped neighbours count once: that is the commonest typo.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::vector<std::size_t>> edits(left.size() + 1, std::vector<std::size_t>(right.size() + 1));
  for (std::size_t i = 0; i <= left.size(); ++i) {
    for (std::size_t j = 0; j <= right.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      const std::size_t change = same_letter(left[i - 1], right[j - 1]) ? 0 : 1;
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) &&
          same_letter(left[i - 2], right[j - 1])) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

void broken_invariant(std::string_view invariant) {
  throw InternalError(fmt::format("broken invariant: {}", invariant));
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  const std::string* nearest = nullptr;
  std::size_t fewest = std::max<std::size_t>(1, word.size() / 3) + 1;
  for (const std::string& choice : choices) {
    const std::size_t edits = edit_distance(word.substr(0, longest_quote), choice);
    if (edits < fewest) {
      fewest = edits;
      nearest = &choice;
    }
  }
  if (nearest != nullptr) {
    return fmt::format("Did you mean '{}'?", *nearest);
  }
  if (choices.empty()) {
    return "There are none to choose from.";
  }
  const auto listed = static_cast<std::ptrdiff_t>(std::min(choices.size(), most_choices_listed));
  return fmt::format("Choose from: {}{}.", fmt::join(choices.begin(), choices.begin() + listed, ", "),
                     choices.size() > most_choices_listed ? " and more" : "");
}

std::string quote(std::string_view text) {
  std::size_t kept = std::min(text.size(), longest_quote);
  while (kept > 0 && kept < text.size() && continues_character(text[kept])) {
    --kept;
  }
  std::string shown;
  for (const char letter : text.substr(0, kept)) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += std::iscntrl(byte) != 0 ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return fmt::format("'{}{}'", shown, kept < text.size() ? "..." : "");
}

}  // namespace fleetdrill

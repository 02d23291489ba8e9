#include "sim/drill/monitoring/promql_selectors.hpp"

#include <algorithm>
#include <array>

#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

bool is_in_word(char letter) {
  return is_letter(letter) || is_digit(letter) || letter == '_' || letter == ':';
}

/// Removes all up to and including `closer`, and any strings on the way.
std::string_view take_through(std::string_view& rest, char closer) {
  std::size_t end = 0;
  for (bool in_string = false; end < rest.size() && (in_string || rest[end] != closer); ++end) {
    in_string = in_string != (rest[end] == '"');
    end += in_string && rest[end] == '\\' ? 1 : 0;
  }
  const std::string_view taken = rest.substr(0, end + 1);
  rest.remove_prefix(taken.size());
  return taken;
}

void skip_string(std::string_view& rest) {
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"') {
    end += rest[end] == '\\' ? 2 : 1;
  }
  rest.remove_prefix(std::min(end + 1, rest.size()));
}

/// Nothing unless the matchers hold the label to one text without escapes.
std::string fixed_among(std::string_view matchers, const std::string& label) {
  const std::string key = label + "=\"";
  const std::size_t found = std::min(matchers.find("{" + key), matchers.find("," + key));
  if (found == std::string_view::npos) {
    return "";
  }
  matchers.remove_prefix(found + 1 + key.size());
  const std::string_view text = matchers.substr(0, matchers.find('"'));
  return std::string(text.find('\\') == std::string_view::npos ? text : "");
}

void take_word(std::string_view& rest, std::vector<SeriesSelector>& selectors) {
  constexpr std::array<std::string_view, 6> before_labels = {"by",       "without",    "on",
                                                             "ignoring", "group_left", "group_right"};
  constexpr std::array<std::string_view, 8> keywords = {"and",    "or",    "unless", "bool",
                                                        "offset", "atan2", "Inf",    "NaN"};
  const std::string_view word =
      rest.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin()));
  rest.remove_prefix(word.size());
  const std::string_view next = rest.substr(std::min(rest.find_first_not_of(' '), rest.size()));
  if (std::ranges::count(before_labels, word) > 0) {
    if (next.starts_with('(')) {
      take_through(rest, ')');
    }
    return;
  }
  const bool is_function = next.starts_with('(') || next.starts_with("by (") || next.starts_with("without (");
  if (!is_function && !is_digit(word.front()) && std::ranges::count(keywords, word) == 0) {
    const std::string_view matchers = rest.starts_with('{') ? take_through(rest, '}') : "";
    selectors.push_back(
        {std::string(word), std::string(word) + std::string(matchers), fixed_among(matchers, "alertname")});
  }
}

}  // namespace

std::vector<SeriesSelector> selectors_in(std::string_view expression) {
  std::vector<SeriesSelector> selectors;
  for (std::string_view rest = expression; !rest.empty();) {
    if (rest.front() == '"') {
      skip_string(rest);
    } else if (rest.front() == '[') {
      take_through(rest, ']');
    } else if (rest.front() == '{') {
      const std::string_view matchers = take_through(rest, '}');
      selectors.push_back(
          {fixed_among(matchers, "__name__"), std::string(matchers), fixed_among(matchers, "alertname")});
    } else if (is_in_word(rest.front())) {
      take_word(rest, selectors);
    } else {
      rest.remove_prefix(1);
    }
  }
  return selectors;
}

}  // namespace fleetdrill

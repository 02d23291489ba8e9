#include "models/topology/name_pattern.hpp"

#include <algorithm>
#include <bitset>
#include <optional>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t longest_name = 255;

std::vector<std::pair<std::uint64_t, std::uint64_t>> read_ranges(std::string_view list) {
  std::string text(list);
  std::erase(text, ' ');
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t comma = std::min(text.find(',', start), text.size());
    const std::string_view range = std::string_view(text).substr(start, comma - start);
    const std::size_t dash = range.find('-');
    const auto low = parse_number<std::uint64_t>(range.substr(0, dash));
    const auto high =
        dash == std::string_view::npos ? low : parse_number<std::uint64_t>(range.substr(dash + 1));
    if (!low || !high || *low > *high) {
      throw InputError(fmt::format("{} is not a number or a rising range, as in [0-3,7]", quote(range)));
    }
    ranges.emplace_back(*low, *high);
    start = comma + 1;
  }
  // With each end the highest so far, the last range that starts at or before a number decides about it.
  std::ranges::sort(ranges);
  for (std::size_t index = 1; index < ranges.size(); ++index) {
    ranges[index].second = std::max(ranges[index].second, ranges[index - 1].second);
  }
  return ranges;
}

}  // namespace

NamePattern::NamePattern(std::string_view text) {
  while (!text.empty()) {
    std::size_t length = 0;
    if (text.front() == '*') {
      length = text.find_first_not_of('*');
      tokens_.push_back({.anything = true});
    } else if (text.front() == '[') {
      length = text.find(']');
      if (length == std::string_view::npos) {
        throw InputError("a '[' is not closed");
      }
      tokens_.push_back({.ranges = read_ranges(text.substr(1, length - 1))});
      ++length;
    } else {
      length = text.find_first_of("*[");
      tokens_.push_back({.text = std::string(text.substr(0, length))});
    }
    text.remove_prefix(std::min(length, text.size()));
  }
}

bool NamePattern::Token::accepts(std::string_view piece) const {
  if (ranges.empty()) {
    return anything || piece == text;
  }
  const auto number = parse_number<std::uint64_t>(piece);
  if (!number) {
    return false;
  }
  const auto later =
      std::ranges::upper_bound(ranges, *number, {}, [](const auto& range) { return range.first; });
  return later != ranges.begin() && *number <= std::prev(later)->second;
}

bool NamePattern::matches(std::string_view name) const {
  ensure(name.size() <= longest_name, "a part's name is short");
  // Every position that the tokens so far can reach. Unlike backtracking, this has no slow patterns.
  std::bitset<longest_name + 1> reached(1);
  for (const Token& token : tokens_) {
    std::bitset<longest_name + 1> next;
    for (std::size_t start = 0; start <= name.size(); ++start) {
      for (std::size_t end = start; reached[start] && end <= name.size(); ++end) {
        if (token.accepts(name.substr(start, end - start))) {
          next.set(end);
        }
      }
    }
    if (next.none()) {
      return false;
    }
    reached = next;
  }
  return reached[name.size()];
}

bool NamePattern::is_literal() const { return tokens_.size() == 1 && !tokens_.front().text.empty(); }

}  // namespace fleetdrill

#include "sim/files/number_style.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t group_digits = 3;

/// The length of the mark between two digits that `text` starts with, or 0.
std::size_t mark_length(std::string_view text) {
  for (const std::string_view mark : {".", ",", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark) && text.size() > mark.size() && is_digit(text[mark.size()])) {
      return mark.size();
    }
  }
  return 0;
}

std::string_view leading_number(std::string_view text) {
  std::size_t end = 0;
  while (end < text.size() && (is_digit(text[end]) || mark_length(text.substr(end)) > 0)) {
    end += std::max<std::size_t>(mark_length(text.substr(end)), 1);
  }
  return text.substr(0, end);
}

/// The number with a decimal point and no groups, if it makes sense with this decimal mark.
std::optional<std::string> read_with(std::string_view number, char decimal_mark) {
  const std::size_t mark = std::min(number.find(decimal_mark), number.size());
  const std::string_view fraction = number.substr(std::min(mark + 1, number.size()));
  std::string_view whole = number.substr(0, mark);
  std::string plain(whole.begin(), std::ranges::find_if_not(whole, is_digit));
  whole.remove_prefix(plain.size());
  if (!whole.empty() && (plain.empty() || plain.size() > group_digits || plain.starts_with('0'))) {
    return std::nullopt;
  }
  while (!whole.empty()) {
    const std::size_t skipped = mark_length(whole);
    const std::string_view group = whole.substr(skipped, group_digits);
    if (skipped == 0 || group.size() < group_digits || !std::ranges::all_of(group, is_digit)) {
      return std::nullopt;
    }
    plain += group;
    whole.remove_prefix(skipped + group_digits);
  }
  if (!std::ranges::all_of(fraction, is_digit)) {
    return std::nullopt;
  }
  return fraction.empty() ? plain : fmt::format("{}.{}", plain, fraction);
}

}  // namespace

void NumberStyle::observe(std::string_view text) {
  const bool with_point = read_with(leading_number(text), '.').has_value();
  const bool with_comma = read_with(leading_number(text), ',').has_value();
  saw_decimal_point_ = saw_decimal_point_ || (with_point && !with_comma);
  saw_decimal_comma_ = saw_decimal_comma_ || (with_comma && !with_point);
}

std::string NumberStyle::plain(std::string_view text) const {
  const std::string_view number = leading_number(text);
  const std::string rest(text.substr(number.size()));
  const std::optional<std::string> with_point = read_with(number, '.');
  const std::optional<std::string> with_comma = read_with(number, ',');
  if (!with_point && !with_comma) {
    throw InputError(fmt::format("{} is not a number; write it like 1234.5", quote(text)));
  }
  if (!with_point || !with_comma || with_point == with_comma) {
    return with_point.value_or(with_comma.value_or("")) + rest;
  }
  if (saw_decimal_point_ != saw_decimal_comma_) {
    return (saw_decimal_point_ ? *with_point : *with_comma) + rest;
  }
  const bool has_point = number.find('.') != std::string_view::npos;
  if (has_point && point_by_default_ && !saw_decimal_comma_) {
    return *with_point + rest;
  }
  const std::string& decimal = has_point ? *with_point : *with_comma;
  throw InputError(
      fmt::format("{} is ambiguous: write {}0 if the mark is for decimals, or {} if for thousands",
                  quote(text), decimal, has_point ? *with_comma : *with_point));
}

}  // namespace fleetdrill

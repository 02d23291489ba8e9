#include "sim/studies/grid_axis.hpp"

#include <set>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/text.hpp"
#include "sim/studies/value_range.hpp"

namespace fleetdrill {
namespace {

/// At the commas that are outside brackets and quotes.
std::vector<std::string_view> split_items(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  bool in_quotes = false;
  for (std::size_t at = 0; at < text.size() && depth >= 0; ++at) {
    const char letter = text[at];
    if (letter == '"') {
      in_quotes = !in_quotes;
    } else if (in_quotes) {
      at += letter == '\\' ? 1 : 0;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (letter == '}' || letter == ']') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      items.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  if (depth != 0 || in_quotes) {
    throw InputError(fmt::format("the brackets or quotes of {} do not match", quote(text.substr(start))));
  }
  items.push_back(text.substr(start));
  return items;
}

void add_values(VariedPath& varied, std::string_view item) {
  if (item.empty()) {
    throw InputError(fmt::format("{} has an empty value", quote(varied.path)));
  }
  if (!is_value_range(item)) {
    varied.values.push_back(parse_override(item, "--vary"));
    return;
  }
  for (const std::string& value : expand_value_range(item, most_grid_points)) {
    varied.values.push_back(parse_override(value, "--vary"));
  }
  if (varied.values.size() > most_grid_points) {
    throw InputError(fmt::format("{} has more than {} values", quote(varied.path), most_grid_points));
  }
}

void check_steps(const GridAxis& axis) {
  const VariedPath& first = axis.front();
  for (const VariedPath& varied : axis) {
    if (varied.values.size() != first.values.size()) {
      throw InputError(fmt::format(
          "paths in one --vary change together, but {} has {} values and {} has {}. For every combination, "
          "give each its own --vary",
          quote(first.path), first.values.size(), quote(varied.path), varied.values.size()));
    }
  }
  std::set<std::vector<std::string>> seen;
  for (std::size_t step = 0; step < first.values.size(); ++step) {
    std::vector<std::string> texts;
    for (const VariedPath& varied : axis) {
      texts.push_back(text_or_json(varied.values[step]));
    }
    if (!seen.insert(texts).second) {
      throw InputError(fmt::format("{} has the value {} twice", quote(first.path), quote(texts.front())));
    }
  }
}

}  // namespace

GridAxis parse_grid_axis(std::string_view text) {
  GridAxis axis;
  for (std::string_view item : split_items(text)) {
    const std::size_t mark = item.find_first_of("=\"{[");
    if (mark != std::string_view::npos && item[mark] == '=') {
      axis.push_back({.path = std::string(trim_blanks(item.substr(0, mark)))});
      item.remove_prefix(mark + 1);
    }
    if (axis.empty() || axis.back().path.empty() ||
        find_invalid_utf8(axis.back().path) != std::string::npos) {
      throw InputError(fmt::format("{} is not PATH=a,b,c, such as clusters.east.spares=0,2,4", quote(text)));
    }
    add_values(axis.back(), trim_blanks(item));
  }
  check_steps(axis);
  return axis;
}

}  // namespace fleetdrill

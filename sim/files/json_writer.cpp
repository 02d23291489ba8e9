#include "sim/files/json_writer.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <string_view>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_keys_on_a_line = 7;
constexpr char32_t replacement_character = 0xFFFD;

void write_text(std::string& json, std::string_view text) {
  json += '"';
  while (!text.empty()) {
    const char32_t character = take_character(text).value_or(replacement_character);
    if (character == '\n') {
      json += "\\n";
    } else if (is_control(character)) {
      fmt::format_to(std::back_inserter(json), "\\u{:04x}", static_cast<unsigned>(character));
    } else {
      json += character == '"' || character == '\\' ? "\\" : "";
      append_character(json, character);
    }
  }
  json += '"';
}

void write_number(std::string& json, double number) {
  ensure(std::isfinite(number), "a number in JSON is finite");
  fmt::format_to(std::back_inserter(json), "{}", number == 0 ? 0 : number);
}

bool is_nested(const Value& value) { return !value.items().empty(); }

bool fits_a_line(const Value& value) {
  return value.keys().size() <= most_keys_on_a_line && std::ranges::none_of(value.items(), is_nested);
}

void start_line(std::string& json, std::size_t depth) {
  json += '\n';
  json.append(2 * depth, ' ');
}

void write_value(std::string& json, const Value& value, JsonLayout layout, std::size_t depth);

void write_items(std::string& json, const Value& value, JsonLayout layout, std::size_t depth) {
  const bool is_map = value.is(Value::Kind::Map);
  const bool one_line = layout == JsonLayout::OneLine || fits_a_line(value);
  json += is_map ? '{' : '[';
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    if (index > 0) {
      json += one_line ? ", " : ",";
    }
    if (!one_line) {
      start_line(json, depth + 1);
    }
    if (is_map) {
      write_text(json, value.keys()[index]);
      json += ": ";
    }
    write_value(json, value.items()[index], layout, depth + 1);
  }
  if (!one_line) {
    start_line(json, depth);
  }
  json += is_map ? '}' : ']';
}

void write_value(std::string& json, const Value& value, JsonLayout layout, std::size_t depth) {
  switch (value.kind()) {
    case Value::Kind::Null:
      json += "null";
      break;
    case Value::Kind::Boolean:
      json += value.as_boolean() ? "true" : "false";
      break;
    case Value::Kind::Number:
      write_number(json, value.as_number());
      break;
    case Value::Kind::Text:
      write_text(json, value.as_text());
      break;
    case Value::Kind::List:
    case Value::Kind::Map:
      write_items(json, value, layout, depth);
      break;
  }
}

}  // namespace

std::string to_json(const Value& value, JsonLayout layout) {
  std::string json;
  write_value(json, value, layout, 0);
  return json;
}

std::string text_or_json(const Value& value) {
  return value.is(Value::Kind::Text) ? value.as_text() : to_json(value, JsonLayout::OneLine);
}

}  // namespace fleetdrill

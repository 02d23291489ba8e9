#include "sim/files/json_syntax.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::size_t none = std::string_view::npos;

/// The position of the closing quote of the string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  std::size_t position = start + 1;
  while (position < text.size() && text[position] != '"') {
    position += text[position] == '\\' ? 2 : 1;
  }
  return position;
}

/// The position after the comment that opens at `start`, or `start` if no whole comment does.
std::size_t end_of_comment(std::string_view text, std::size_t start) {
  if (text.substr(start, 2) == "//") {
    return std::min(text.find('\n', start), text.size());
  }
  const std::size_t close = text.substr(start, 2) == "/*" ? text.find("*/", start + 2) : none;
  return close == none ? start : close + 2;
}

std::size_t skip_spaces(std::string_view text, std::size_t position) {
  return std::min(text.find_first_not_of(spaces, position), text.size());
}

std::string first_word(std::string_view text) {
  const std::size_t end = text.starts_with('"') ? std::min(end_of_string(text, 0) + 1, text.find('\n'))
                                                : text.find_first_of(" \t\r\n,:]}", 1);
  return quote(text.substr(0, end));
}

bool mentions(std::string_view message, std::string_view words) { return message.find(words) != none; }

std::string explain_bad_string(std::string_view rest, std::string_view parser_message) {
  if (mentions(parser_message, "missing closing quote") || mentions(parser_message, "U+000A")) {
    return fmt::format("the text {} has no closing quote on its line", first_word(rest));
  }
  if (mentions(parser_message, "control character")) {
    return fmt::format(R"(the text {} holds a tab or another control character; write a tab as \t)",
                       first_word(rest));
  }
  if (mentions(parser_message, "UTF-8")) {
    return "this text is not valid UTF-8";
  }
  return fmt::format(R"(the text {} has a backslash that starts no valid escape; write a backslash as \\)",
                     first_word(rest));
}

/// For characters that look right but are not, or nothing.
std::string explain_lookalike(std::string_view rest) {
  if (rest.starts_with("/*")) {
    return "this comment is never closed with */";
  }
  if (rest.starts_with('#')) {
    return "a comment starts with //, not with #";
  }
  for (const std::string_view mark : {"'", "\u2018", "\u201C", "\u201D", "\u201E"}) {
    if (rest.starts_with(mark)) {
      return fmt::format("text goes in straight double quotes (\"), not in {}", mark);
    }
  }
  const char32_t character = take_character(rest).value_or(' ');
  if (character > '~' || is_control(character)) {
    return fmt::format("the character U+{:04X} cannot stand outside quotes",
                       static_cast<unsigned>(character));
  }
  return {};
}

std::string explain_missing_separator(std::string_view rest, const JsonProgress& progress, bool touches) {
  if (progress.after_key) {
    return fmt::format("expected ':' after the key, but found {}", first_word(rest));
  }
  if (progress.bracket == 0) {
    return fmt::format("found {} after the end of the JSON; is there a bracket too many?", first_word(rest));
  }
  const char closing = progress.bracket == '{' ? '}' : ']';
  if (rest.starts_with('}') || rest.starts_with(']')) {
    return fmt::format("expected '{}' to close the '{}' of line {}, but found '{}'", closing,
                       progress.bracket, progress.bracket_line, rest.front());
  }
  return fmt::format("expected ',' or '{}', but found {}; {}", closing, first_word(rest),
                     touches && is_letter(rest.front()) ? "a value with a unit goes in quotes, as in \"5min\""
                                                        : "is a comma missing before it?");
}

std::string explain_bad_item(std::string_view rest, const JsonProgress& progress,
                             std::string_view parser_message) {
  if (rest.starts_with('"')) {
    return explain_bad_string(rest, parser_message);
  }
  if (progress.bracket == '{' && !progress.after_key) {
    return fmt::format("expected a key in double quotes, but found {}", first_word(rest));
  }
  if (mentions(parser_message, "number overflow")) {
    return fmt::format("the number {} is too large", first_word(rest));
  }
  return fmt::format("expected a value, but found {}{}", first_word(rest),
                     is_letter(rest.front()) ? "; text goes in double quotes" : "");
}

}  // namespace

std::string blank_json_extensions(std::string_view text) {
  std::string strict(text);
  std::size_t comma_after_value = none;
  char previous = ',';
  for (std::size_t position = 0; position < text.size(); ++position) {
    const char letter = text[position];
    if (const std::size_t end = end_of_comment(text, position); end > position) {
      std::replace_if(
          &strict[position], &strict[end], [](char inside) { return inside != '\n'; }, ' ');
      position = end - 1;
    } else if (text.substr(position, 2) == "/*") {
      break;
    } else if (spaces.find(letter) == none) {
      if ((letter == ']' || letter == '}') && comma_after_value != none) {
        strict[comma_after_value] = ' ';
      }
      comma_after_value = letter == ',' && std::string_view("[{,:").find(previous) == none ? position : none;
      position = letter == '"' ? end_of_string(text, position) : position;
      previous = letter;
    }
  }
  // The parser would take a zero byte for the end of the text, and ignore the rest.
  std::ranges::replace(strict, '\0', '\x01');
  return strict;
}

JsonMistake explain_json_mistake(std::string_view text, const JsonProgress& progress,
                                 std::string_view parser_message) {
  std::size_t position = skip_spaces(text, progress.accepted);
  bool separated = !progress.after_key && !progress.after_value;
  if (!separated && progress.bracket != 0 &&
      text.substr(position).starts_with(progress.after_key ? ':' : ',')) {
    position = skip_spaces(text, position + 1);
    separated = true;
  }
  const std::string_view rest = text.substr(position);
  if (rest.empty() && progress.bracket == 0) {
    return {progress.accepted, "the input is empty; expected JSON"};
  }
  if (rest.empty()) {
    return {progress.accepted, fmt::format("the input ends before the '{}' of line {} is closed",
                                           progress.bracket, progress.bracket_line)};
  }
  if (std::string cause = explain_lookalike(rest); !cause.empty()) {
    return {position, std::move(cause)};
  }
  return {position, separated ? explain_bad_item(rest, progress, parser_message)
                              : explain_missing_separator(rest, progress, position == progress.accepted)};
}

}  // namespace fleetdrill

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace fleetdrill {

/// The text as strict JSON: comments and trailing commas become spaces, so that every position stays. A
/// comment that is never closed is left for the parser to trip over.
std::string blank_json_extensions(std::string_view text);

/// How far the parser had come when it gave up.
struct JsonProgress {
  /// The end of the last key, value or bracket that was accepted.
  std::size_t accepted = 0;
  /// The innermost open '{' or '[' and its line; 0 outside any.
  char bracket = 0;
  int bracket_line = 0;
  bool after_key = false;
  bool after_value = false;
};

struct JsonMistake {
  std::size_t position = 0;
  std::string cause;
};

/// Says in plain words what is wrong. `parser_message` is the library's own account.
JsonMistake explain_json_mistake(std::string_view text, const JsonProgress& progress,
                                 std::string_view parser_message);

}  // namespace fleetdrill

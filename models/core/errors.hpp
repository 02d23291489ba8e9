#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

/// The user can fix this by changing a file or a flag. The message names the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The disk, the operating system or another program failed.
class EnvironmentError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A broken invariant. No answer is better than a wrong one, so these are checked in every build.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void broken_invariant(std::string_view invariant);

inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) {
    broken_invariant(invariant);
  }
}

/// "Did you mean 'x'?" for a near miss, else the choices, as a sentence to append to an error.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

/// Users' text in quotes, shortened and with control characters escaped, so that it is safe on a terminal.
std::string quote(std::string_view text);

}  // namespace fleetdrill

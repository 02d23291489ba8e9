#pragma once

#include <string>

#include "models/core/errors.hpp"

namespace fleetdrill {

/// The message of the `Error` that `action` throws, for a test to match.
template <typename Error = InputError, typename Action>
std::string complaint_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace fleetdrill

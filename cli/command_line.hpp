#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace fleetdrill {

struct Request {
  /// Null if the user only asked for help or the version.
  const Command* command = nullptr;
  Options options;
  /// That help or version.
  std::string text;
};

/// `arguments` leave out the program's name. Throws InputError.
Request parse_command_line(const std::vector<Command>& commands, const std::vector<std::string>& arguments);

}  // namespace fleetdrill

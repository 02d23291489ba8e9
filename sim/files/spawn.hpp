#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "sim/files/descriptor.hpp"

namespace fleetdrill {

struct SpawnSetting {
  /// Its standard streams. Null is /dev/null.
  const Descriptor* in = nullptr;
  const Descriptor* out = nullptr;
  const Descriptor* err = nullptr;
  /// Empty for our own working folder.
  std::filesystem::path folder;
  /// So that its own children can be stopped with it.
  bool leads_group = false;
  /// It does not get the environment's entries that start with one of these.
  std::vector<std::string_view> withheld;
  std::string_view if_missing = "it is not on the PATH";
};

/// Starts the program on the path that `words` starts with, without a shell. The caller must wait for it.
/// Throws EnvironmentError.
pid_t spawn_program(std::vector<std::string> words, const SpawnSetting& setting);

}  // namespace fleetdrill

#include "sim/files/spawn.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include "models/core/errors.hpp"

namespace fleetdrill {

namespace {

std::vector<char*> environment_without(const std::vector<std::string_view>& withheld) {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::none_of(withheld, [&](std::string_view start) { return text.starts_with(start); })) {
      kept.push_back(*entry);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

pid_t spawn_program(std::vector<std::string> words, const SpawnSetting& setting) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (const auto& [stream, file] :
       {std::pair(STDOUT_FILENO, setting.out), std::pair(STDERR_FILENO, setting.err),
        std::pair(STDIN_FILENO, setting.in)}) {
    const int refusal = file != nullptr
                            ? posix_spawn_file_actions_adddup2(&actions, file->number(), stream)
                            : posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    error = std::max(error, refusal);
  }
  if (!setting.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, setting.folder.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, setting.leads_group ? POSIX_SPAWN_SETPGROUP : 0);
  pid_t process = 0;
  if (error == 0) {
    error = posix_spawnp(&process, arguments.front(), &actions, &attributes, arguments.data(),
                         environment_without(setting.withheld).data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw EnvironmentError(fmt::format(
        "cannot run {}: {}", words.front(),
        error == ENOENT ? std::string(setting.if_missing) : std::generic_category().message(error)));
  }
  return process;
}

}  // namespace fleetdrill

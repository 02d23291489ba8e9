#pragma once

#include <functional>
#include <string>

#include "sim/studies/child_processes.hpp"

namespace fleetdrill {

/// In the child: does the work, and packs its result or its exception for the pipe.
std::string pack_reply(const std::function<std::string()>& work);

/// In the parent: makes sense of what came through the pipe and of the status that `waitpid` gave.
TaskOutcome unpack_reply(std::string bytes, int wait_status, const std::string& task_name);

}  // namespace fleetdrill

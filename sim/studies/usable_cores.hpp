#pragma once

#include <cstddef>
#include <filesystem>

namespace fleetdrill {

/// The cores that this process may run on, or fewer if its container has a smaller quota of CPU time.
std::size_t usable_cores(const std::filesystem::path& quota_file = "/sys/fs/cgroup/cpu.max");

}  // namespace fleetdrill

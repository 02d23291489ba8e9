#include "sim/studies/usable_cores.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <sched.h>

namespace fleetdrill {

std::size_t usable_cores(const std::filesystem::path& quota_file) {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // Without a quota the file starts with "max", and reading a number fails.
  double quota_us = 0;
  double period_us = 0;
  if (std::ifstream(quota_file) >> quota_us >> period_us && period_us > 0) {
    cores = std::min(cores, std::ceil(quota_us / period_us));
  }
  return static_cast<std::size_t>(std::max(cores, 1.0));
}

}  // namespace fleetdrill

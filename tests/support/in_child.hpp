#pragma once

#include <functional>
#include <string>
#include <vector>

namespace fleetdrill {

struct ChildResult {
  std::vector<double> values;
  /// Empty, or what the child threw ("InputError: ...") or died of.
  std::string failure;
  /// All that it wrote to standard output and standard error.
  std::string output;
  /// User and system time, from the fork to the exit.
  double cpu_s = 0;
};

/// Runs `work` in a forked child, since a process can have only one SimGrid engine.
ChildResult in_child(const std::function<std::vector<double>()>& work);

}  // namespace fleetdrill

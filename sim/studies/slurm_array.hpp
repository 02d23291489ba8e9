#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim/studies/slurm_options.hpp"

namespace fleetdrill {

/// The most tasks that one array may have, from what `scontrol show config` prints.
std::size_t array_limit_in(std::string_view config);

/// Asks the cluster. Throws EnvironmentError if Slurm is missing, does not answer or allows no arrays.
std::size_t slurm_array_limit();

struct QueuedTask {
  bool pending = false;
  /// Why it waits, such as "Resources".
  std::string reason;
};

/// By index, from what `squeue` prints.
std::map<std::size_t, QueuedTask> tasks_queued_in(const std::string& answer);

struct SubmittedJob {
  std::string id;
  /// If the environment sent the job to another cluster.
  std::optional<std::string> cluster;
};

/// From what `sbatch --parsable` prints.
std::optional<SubmittedJob> job_submitted_in(std::string_view answer);

/// A submitted job array, which is cancelled if it is dropped before `release`.
class SlurmArray {
 public:
  /// Task N runs `fleetdrill worker N.json` in `folder`, and writes to N.out there. `at_once` may be 0 for no
  /// limit. Throws EnvironmentError.
  SlurmArray(const std::filesystem::path& folder, std::size_t tasks, std::size_t at_once,
             const SlurmOptions& options);
  SlurmArray(const SlurmArray&) = delete;
  SlurmArray& operator=(const SlurmArray&) = delete;
  ~SlurmArray();

  [[nodiscard]] const std::string& id() const { return job_.id; }

  /// The tasks that have not ended, by index. Throws EnvironmentError if Slurm does not answer.
  [[nodiscard]] std::map<std::size_t, QueuedTask> queue() const;

  void release() { released_ = true; }

 private:
  const SlurmOptions& options_;
  SubmittedJob job_;
  bool released_ = false;
};

}  // namespace fleetdrill

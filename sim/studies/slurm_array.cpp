#include "sim/studies/slurm_array.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/text.hpp"
#include "sim/studies/outside_program.hpp"

namespace fleetdrill {
namespace {

/// Always the same text. The program's path comes as an argument, so no shell ever parses a user's words.
constexpr std::string_view task_script = "#!/bin/sh\nexec \"$1\" worker \"$SLURM_ARRAY_TASK_ID.json\"\n";

/// A user's settings for these tools would hide tasks from us, spare them, or keep `sbatch` from returning.
OutsideReply call_slurm(std::vector<std::string> words, const std::optional<std::string>& cluster = {}) {
  if (cluster) {
    words.insert(words.begin() + 1, "--clusters=" + *cluster);
  }
  try {
    return call_outside_program(std::move(words), {"SQUEUE_", "SCANCEL_", "SBATCH_WAIT="});
  } catch (const EnvironmentError& error) {
    throw EnvironmentError(fmt::format("--executor slurm needs Slurm's commands, but {}", error.what()));
  }
}

std::optional<std::size_t> leading_number(std::string_view text) {
  std::size_t number = 0;
  return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()
             ? std::optional(number)
             : std::nullopt;
}

std::optional<std::size_t> setting_in(std::string_view config, std::string_view name) {
  const std::size_t found = config.find(name);
  const std::size_t start =
      found == std::string_view::npos ? found : config.find_first_not_of(" =", found + name.size());
  return start == std::string_view::npos ? std::nullopt : leading_number(config.substr(start));
}

/// Slurm fills in patterns over the whole path, the folder's name included.
std::string output_pattern(const std::filesystem::path& folder) {
  std::string pattern;
  for (const char letter : folder.string()) {
    if (letter == '\\') {
      throw InputError(fmt::format(
          "Slurm cannot write to {}, which has a backslash; choose another --slurm-dir", folder.string()));
    }
    pattern.append(letter == '%' ? 2 : 1, letter);
  }
  return pattern + "/%a.out";
}

std::vector<std::string> submission(const std::filesystem::path& folder, std::size_t tasks,
                                    std::size_t at_once, const SlurmOptions& options) {
  // Slurm must not requeue: we retry what is lost, and only that.
  std::vector<std::string> words = {
      "sbatch",
      "--parsable",
      "--job-name=fleetdrill",
      "--ntasks=1",
      "--no-requeue",
      "--output=" + output_pattern(folder),
      "--error=" + output_pattern(folder),
      "--chdir=" + folder.string(),
      fmt::format("--array=0-{}{}", tasks - 1, at_once > 0 ? fmt::format("%{}", at_once) : "")};
  for (const auto& [flag, value] :
       {std::pair("--partition=", options.partition), std::pair("--account=", options.account),
        std::pair("--time=", options.time)}) {
    if (!value.empty()) {
      words.push_back(flag + value);
    }
  }
  words.push_back(folder / "task.sh");
  words.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  return words;
}

}  // namespace

std::size_t array_limit_in(std::string_view config) {
  constexpr std::size_t slurms_default = 1001;
  const std::size_t indices = setting_in(config, "MaxArraySize").value_or(slurms_default);
  return std::min(indices, setting_in(config, "max_array_tasks").value_or(indices));
}

std::optional<SubmittedJob> job_submitted_in(std::string_view answer) {
  // "ID" or "ID;CLUSTER". A site's wrapper may print more before it.
  answer = answer.substr(0, answer.find_last_not_of(" \n") + 1);
  answer.remove_prefix(answer.rfind('\n') + 1);
  const std::optional<std::size_t> id = leading_number(answer);
  if (!id) {
    return std::nullopt;
  }
  SubmittedJob job{std::to_string(*id)};
  if (const std::size_t mark = answer.find(';'); mark != std::string_view::npos) {
    job.cluster = answer.substr(mark + 1);
  }
  return job;
}

std::map<std::size_t, QueuedTask> tasks_queued_in(const std::string& answer) {
  std::map<std::size_t, QueuedTask> tasks;
  std::istringstream lines(answer);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::size_t index = 0;
    std::string state;
    std::string reason;
    if (fields >> index >> state) {
      std::getline(fields, reason);
      tasks[index] = {.pending = state == "PENDING", .reason = std::string(trim_blanks(reason))};
    }
  }
  return tasks;
}

std::size_t slurm_array_limit() {
  const OutsideReply reply = call_slurm({"scontrol", "show", "config"});
  if (!reply.succeeded) {
    throw EnvironmentError("Slurm does not answer 'scontrol show config': " + last_words(reply.err));
  }
  const std::size_t limit = array_limit_in(reply.out);
  if (limit == 0) {
    throw EnvironmentError("this Slurm cluster allows no job arrays: its MaxArraySize is 0");
  }
  return limit;
}

SlurmArray::SlurmArray(const std::filesystem::path& folder, std::size_t tasks, std::size_t at_once,
                       const SlurmOptions& options)
    : options_(options) {
  write_file_atomically(folder / "task.sh", task_script);
  const OutsideReply reply = call_slurm(submission(folder, tasks, at_once, options));
  const std::optional<SubmittedJob> job = job_submitted_in(reply.out);
  if (!reply.succeeded || !job) {
    throw EnvironmentError("Slurm refused the job: " + last_words(reply.out + reply.err));
  }
  job_ = *job;
}

SlurmArray::~SlurmArray() {
  if (released_) {
    return;
  }
  bool cancelled = false;
  try {
    cancelled = call_slurm({"scancel", job_.id}, job_.cluster).succeeded;
  } catch (const std::exception&) {
    cancelled = false;
  }
  if (options_.tell) {
    options_.tell(cancelled ? "cancelled job " + job_.id
                            : "could not cancel the job; run: scancel " + job_.id);
  }
}

std::map<std::size_t, QueuedTask> SlurmArray::queue() const {
  const OutsideReply reply = call_slurm(
      {"squeue", "--noheader", "--all", "--array", "--jobs=" + job_.id, "--format=%K %T %r"}, job_.cluster);
  // Slurm forgets a job some minutes after its end.
  if (!reply.succeeded && reply.err.find("Invalid job id") == std::string::npos) {
    throw EnvironmentError("Slurm does not answer 'squeue': " + last_words(reply.err));
  }
  return tasks_queued_in(reply.out);
}

}  // namespace fleetdrill

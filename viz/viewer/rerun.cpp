#include "viz/viewer/rerun.hpp"

#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/errors.hpp"
#include "sim/files/descriptor.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/scratch_folder.hpp"
#include "sim/files/spawn.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

/// Read from here, a scenario's paths start at the working folder. So nothing is written beside the original.
constexpr std::string_view scenario_argument = "/dev/stdin";

pid_t start(std::vector<std::string> words, const fs::path& scratch, const fs::path& folder) {
  const Descriptor scenario(open((scratch / "scenario.json").c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor complaints(open((scratch / "complaints").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  std::error_code ignored;
  return spawn_program(std::move(words),
                       {.in = &scenario,
                        .err = &complaints,
                        .folder = fs::is_directory(folder, ignored) ? folder : fs::path(),
                        .leads_group = true,
                        .if_missing = "it is neither beside fleetdrill-view nor on the PATH"});
}

/// Returns its status.
int wait_for(pid_t process, const std::stop_token& stop) {
  constexpr int polls_of_grace = 50;
  int status = 0;
  for (int polls_since_stop = 0; waitpid(process, &status, WNOHANG) == 0;) {
    if (stop.stop_requested() && polls_since_stop++ % polls_of_grace == 0) {
      kill(-process, polls_since_stop == 1 ? SIGTERM : SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return status;
}

/// Warnings come first, and the error last. Its place is in a file that the user never saw.
std::string complaint_in(const fs::path& file) {
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  while (descriptor.valid() && read_some(descriptor.number(), text) > 0) {
  }
  const std::size_t error = text.rfind("error: ");
  text.erase(0, error == std::string::npos ? 0 : error + std::string_view("error: ").size());
  if (const std::size_t colon = text.find(": ");
      text.starts_with(scenario_argument) && colon != std::string::npos) {
    text.erase(0, colon + 2);
  }
  return std::string(trim_blanks(text));
}

}  // namespace

fs::path find_simulator() {
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path() / "fleetdrill";
  return beside.is_absolute() && fs::is_regular_file(beside, ignored) ? beside : "fleetdrill";
}

Study rerun(const fs::path& simulator, const Study& study, const Value& scenario, const std::string& policy,
            const std::stop_token& stop) {
  const ScratchFolder scratch_folder;
  const fs::path& scratch = scratch_folder.path();
  write_file_atomically(scratch / "scenario.json", to_json(scenario));
  std::vector<std::string> words = {
      simulator.string(), "run",   std::string(scenario_argument), "--policy=" + policy,
      "--no-report",      "--out", (scratch / "study").string()};
  for (const char* setting : {"fidelity", "network"}) {
    if (const Value* value = study.results.find(setting); value != nullptr && value->is(Value::Kind::Text)) {
      words.push_back(fmt::format("--{}={}", setting, value->as_text()));
    }
  }
  const int status = wait_for(start(std::move(words), scratch, study.scenario_folder), stop);
  if (stop.stop_requested()) {
    throw EnvironmentError("the run was cancelled");
  }
  if (status != 0) {
    const std::string complaint = complaint_in(scratch / "complaints");
    throw InputError(WIFEXITED(status) && !complaint.empty() ? complaint
                                                             : "fleetdrill ended without a result");
  }
  return read_study(scratch / "study");
}

}  // namespace fleetdrill

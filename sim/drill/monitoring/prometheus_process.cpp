#include "sim/drill/monitoring/prometheus_process.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/errors.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/spawn.hpp"
#include "sim/studies/outside_program.hpp"
#include "sim/studies/signal_watch.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

constexpr double longest_start_s = 120;
constexpr double look_every_s = 0.01;

/// Absolute, so that it can be started from another folder. Empty if it is not there.
std::string find_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path file = fs::path(folder) / program; access(file.c_str(), X_OK) == 0) {
      return fs::absolute(file);
    }
  }
  return "";
}

/// 0 until it has said so. Asking the system for a free port first would leave a moment for others to take
/// it.
int announced_port(const std::string& log) {
  constexpr std::string_view address = "127.0.0.1:";
  const std::size_t found = log.find(address, std::min(log.find("\"Listening on\""), log.size()));
  const bool is_whole = found != std::string::npos && log.find('\n', found) != std::string::npos;
  return is_whole ? std::stoi(log.substr(found + address.size())) : 0;
}

}  // namespace

void require_prometheus() {
  for (const char* program : {"prometheus", "promtool"}) {
    if (find_on_path(program).empty()) {
      throw EnvironmentError(fmt::format(
          "--rules needs Prometheus, and '{}' is not on the PATH. On Debian or Ubuntu, install it "
          "with 'sudo apt-get install prometheus'. Its service need not run",
          program));
    }
  }
}

std::vector<std::string> command_in(const fs::path& folder, std::vector<std::string> words) {
  if (std::string program = find_on_path(words.front()); !program.empty()) {
    words.front() = std::move(program);
  }
  words.insert(words.begin(), {"env", "-C", folder.string(), "TMPDIR=."});
  if (!find_on_path("setpriv").empty()) {
    words.insert(words.begin(), {"setpriv", "--pdeathsig", "KILL"});
  }
  return words;
}

std::string prometheus_config(double every_s) {
  return fmt::format("global:\n  evaluation_interval: {:.0f}s\n", every_s);
}

PrometheusProcess::Running::~Running() {
  if (id > 0) {
    kill(id, SIGKILL);
    while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

PrometheusProcess::PrometheusProcess(const fs::path& folder, const std::string& config,
                                     const SignalWatch& signals) {
  prepare_output_folder(folder);
  write_file_atomically(folder / "prometheus.yml", config);
  std::vector<std::string> words = {
      "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
      "--web.listen-address=127.0.0.1:0", "--web.enable-remote-write-receiver",
      // With one block for all, a series is taken from its start even after others have reached the end.
      "--storage.tsdb.min-block-duration=25y", "--storage.tsdb.max-block-duration=25y",
      "--storage.tsdb.retention.time=250y"};
  constexpr mode_t owner_only = 0600;
  const Descriptor log(open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, owner_only));
  process_.id = spawn_program(command_in(folder, std::move(words)), {.out = &log, .err = &log});
  await_readiness(folder / "log", signals);
}

void PrometheusProcess::await_readiness(const fs::path& log, const SignalWatch& signals) {
  const Descriptor file(open(log.c_str(), O_RDONLY | O_CLOEXEC));
  std::string said;
  for (int look = 0; look < longest_start_s / look_every_s; ++look) {
    signals.pause(look_every_s);
    const bool has_ended = waitpid(process_.id, nullptr, WNOHANG) == process_.id;
    while (read_some(file.number(), said) > 0) {
    }
    if (has_ended) {
      process_.id = 0;
      throw EnvironmentError("Prometheus ended as it started: " + last_words(said));
    }
    port_ = announced_port(said);
    if (port_ != 0 && said.find("Server is ready to receive web requests") != std::string::npos) {
      return;
    }
  }
  throw EnvironmentError(fmt::format("Prometheus was not ready after {} s; it must be 2.42 or later: {}",
                                     longest_start_s, last_words(said)));
}

}  // namespace fleetdrill

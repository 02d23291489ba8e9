#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <sys/types.h>

namespace fleetdrill {

class SignalWatch;

/// Throws EnvironmentError, which says what to install, unless `prometheus` and `promtool` are on the PATH.
void require_prometheus();

/// The command, made to keep its files in `folder` and to end even if we are killed outright. It runs there,
/// since Prometheus takes the whole path of a rule file for a pattern.
std::vector<std::string> command_in(const std::filesystem::path& folder, std::vector<std::string> words);

/// The start of a prometheus.yml. The interval is also the step of a subquery that names none.
std::string prometheus_config(double every_s);

/// A Prometheus of our own, on a free port of the loopback interface, for as long as this lives.
class PrometheusProcess {
 public:
  /// Makes `folder` for its files, and waits until it is ready. `config` is the text of its prometheus.yml.
  /// Throws EnvironmentError or Interrupted.
  PrometheusProcess(const std::filesystem::path& folder, const std::string& config,
                    const SignalWatch& signals);

  [[nodiscard]] int port() const { return port_; }

 private:
  /// Kills the process when it goes. Nothing in its folder is worth a clean end.
  struct Running {
    pid_t id = 0;

    Running() = default;
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running();
  };

  void await_readiness(const std::filesystem::path& log, const SignalWatch& signals);

  Running process_;
  int port_ = 0;
};

}  // namespace fleetdrill

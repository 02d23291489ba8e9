#include "sim/engine/simgrid_runtime.hpp"

#include <array>
#include <csignal>
#include <exception>
#include <string>
#include <vector>

#include <simgrid/s4u/Engine.hpp>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

/// Puts the process's handlers back at the end of a scope. Signals wait meanwhile, so none meets SimGrid's.
class KeptHandlers {
 public:
  KeptHandlers() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
    sigaltstack(nullptr, &stack_);
    for (std::size_t i = 0; i < taken_signals.size(); ++i) {
      sigaction(taken_signals[i], nullptr, &actions_[i]);
    }
  }
  KeptHandlers(const KeptHandlers&) = delete;
  KeptHandlers& operator=(const KeptHandlers&) = delete;

  ~KeptHandlers() {
    for (std::size_t i = 0; i < taken_signals.size(); ++i) {
      sigaction(taken_signals[i], &actions_[i], nullptr);
    }
    sigaltstack(&stack_, nullptr);
    std::set_terminate(on_terminate_);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  static constexpr std::array taken_signals{SIGINT, SIGSEGV, SIGBUS};

  std::array<struct sigaction, taken_signals.size()> actions_{};
  sigset_t mask_{};
  stack_t stack_{};
  std::terminate_handler on_terminate_ = std::get_terminate();
};

}  // namespace

void start_simgrid() {
  ensure(!simgrid::s4u::Engine::has_instance(), "a process makes one SimGrid engine");
  std::vector<std::string> arguments{
      "fleetdrill",
      "--log=root.thres:critical",
      "--cfg=debug/clean-atexit:no",
      "--cfg=surf/precision:1e-9",
      "--cfg=maxmin/precision:1e-9",
      // The defaults model TCP: slow start, a window, acknowledgements and a bias by round-trip time.
      "--cfg=network/model:CM02",
      "--cfg=network/crosstraffic:0",
      "--cfg=network/weight-S:0",
      "--cfg=network/TCP-gamma:1e30",
  };
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) {
    argv.push_back(argument.data());
  }
  argv.push_back(nullptr);
  int argc = static_cast<int>(arguments.size());

  const KeptHandlers kept;
  simgrid::s4u::Engine::get_instance(&argc, argv.data());
}

}  // namespace fleetdrill

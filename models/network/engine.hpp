#pragma once

#include "models/core/clock.hpp"
#include "models/network/network.hpp"

namespace fleetdrill {

/// A clock and a network that advance together.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual Clock& clock() = 0;
  [[nodiscard]] virtual Network& network() = 0;
  /// Runs every event up to and including `end_s`, and leaves the clock there. An exception from an event
  /// comes out of this call.
  virtual void run_until(double end_s) = 0;
};

}  // namespace fleetdrill

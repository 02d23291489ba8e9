#pragma once

#include <exception>

#include <simgrid/forward.h>

#include "models/core/event_queue.hpp"
#include "models/network/engine.hpp"

namespace fleetdrill {

/// An engine whose time SimGrid advances. SimGrid fires timers of one date in no set order, so our events
/// stay in our own queue, behind one timer. A subclass adds the network.
class SimGridLoop : public Engine {
 public:
  Clock& clock() final { return events_; }
  void run_until(double end_s) final;

 protected:
  SimGridLoop();

  [[nodiscard]] EventQueue& events() { return events_; }
  [[nodiscard]] bool running() const { return running_; }
  /// Plays the instant that SimGrid has reached. The timer calls this, and so does a network whose flows
  /// have ended.
  void wake();

 private:
  /// Runs the events and the flows' ends that are due at `now_s`.
  virtual void play(double now_s) = 0;
  /// SimGrid's loop returns only when it has nothing left to do.
  virtual void withdraw_from_simgrid() = 0;
  void set_timer(double date_s);

  EventQueue events_;
  simgrid::kernel::timer::Timer* timer_ = nullptr;
  std::exception_ptr failure_;
  double end_s_ = 0;
  bool running_ = false;
  bool has_run_ = false;
};

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <optional>

#include "models/core/random.hpp"
#include "models/hardware/xid.hpp"
#include "models/topology/part.hpp"

namespace fleetdrill {

enum class Effect : std::uint8_t {
  /// A cable's or a switch's links keep the share `amount` of their capacity.
  Capacity,
  /// A GPU or a node is dead.
  Crash,
  /// A GPU computes at the share `amount` of its speed.
  Speed,
  /// A GPU corrupts each step with the probability `amount`.
  Corruption,
  /// A GPU has `amount` single-bit errors a second.
  EccErrors,
  /// A WAN link drops the share `amount` of its packets.
  Loss,
  /// A WAN link takes `amount` seconds longer, each way.
  Delay,
  /// A NIC's cable takes in only the share `amount` of its rate, and pauses whatever feeds it.
  Pause,
};

using ImpairmentId = Id<struct ImpairmentTag>;

/// One thing that is wrong with one part.
struct Impairment {
  Effect effect = Effect::Capacity;
  Part part;
  double amount = 0;
  /// No value means both.
  std::optional<Direction> direction;
  /// The error that the driver reports, or 0.
  int xid = 0;
  /// It comes and goes, so `amount` may look healthy at any one moment.
  bool intermittent = false;
  Remedy remedy = Remedy::Replace;
  /// When it ends by itself. Infinite if only a repair ends it; if finite, no repair does.
  double until_s = infinity;
  /// Draws that belong to this fault, and so are the same under every policy.
  RandomStream stream;
  EventId event;

  /// The true state sets these.
  double start_s = 0;
  double end_s = infinity;

  [[nodiscard]] bool active() const { return end_s == infinity; }
  [[nodiscard]] bool active_at(double time_s) const { return start_s <= time_s && time_s < end_s; }
  [[nodiscard]] bool needs_repair() const { return until_s == infinity; }
  /// Whether it stops work outright, as a health check would find, rather than slowing or spoiling it.
  [[nodiscard]] bool is_outage() const {
    return effect == Effect::Crash || (effect == Effect::Capacity && (amount == 0 || intermittent));
  }
};

}  // namespace fleetdrill

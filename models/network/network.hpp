#pragma once

#include <vector>

#include "models/core/clock.hpp"
#include "models/core/ids.hpp"
#include "models/core/units.hpp"

namespace fleetdrill {

/// Ids are reused once a flow has ended or been cancelled.
using FlowId = Id<struct FlowTag>;

/// Each byte of the flow puts `coefficient` bytes on the link: a fraction for a split transfer, several for
/// a ring that crosses the link more than once.
struct LinkUse {
  LinkId link;
  double coefficient = 1;
};

struct FlowSpec {
  /// A link listed twice is charged twice. With no limiting link and no cap, the flow ends at once.
  std::vector<LinkUse> links;
  double bytes = 0;
  ClassId traffic_class{0};
  double weight = 1;
  double cap_bytes_per_s = infinity;
};

/// Shares links among flows by weighted max-min fairness. It knows neither paths nor delay.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// `on_sent` runs once, from an event of rank Completion, when the last byte has left.
  virtual FlowId start(FlowSpec flow, Callback on_sent) = 0;
  /// Its callback never runs.
  virtual void cancel(FlowId flow) = 0;
  /// The bytes already sent stay sent.
  virtual void reroute(FlowId flow, std::vector<LinkUse> links) = 0;
  /// At 0 the link's flows wait, and take nothing from their other links. Infinity limits nothing.
  virtual void set_capacity(LinkId link, double bytes_per_s) = 0;
  /// Asking changes no result.
  [[nodiscard]] virtual double remaining_bytes(FlowId flow) const = 0;
};

}  // namespace fleetdrill

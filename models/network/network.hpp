#pragma once

#include <cstdint>
#include <vector>

#include "models/core/clock.hpp"
#include "models/core/ids.hpp"
#include "models/core/units.hpp"
#include "models/network/scheduler.hpp"

namespace fleetdrill {

/// Ids are reused once a flow has ended or been cancelled.
using FlowId = Id<struct FlowTag>;

/// Each byte of the flow puts `coefficient` bytes on the link: a fraction for a split transfer, several for
/// a ring that crosses the link more than once.
struct LinkUse {
  LinkUse() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for an aggregate, with the fields packed.
  LinkUse(LinkId on, double bytes_per_byte = 1, QueueIndex in = 0)
      : link(on), queue(in), coefficient(bytes_per_byte) {}

  LinkId link;
  QueueIndex queue = 0;
  double coefficient = 1;
};

struct FlowSpec {
  /// A link listed twice is charged twice. With no limiting link and no cap, the flow ends at once.
  std::vector<LinkUse> links;
  double bytes = 0;
  double weight = 1;
  double cap_bytes_per_s = infinity;
};

/// Shares links among queues by their schedulers, and queues among flows by weighted max-min fairness. It
/// knows neither paths nor delay.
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
  virtual void set_cap(FlowId flow, double bytes_per_s) = 0;
  /// At 0 the link's flows wait, and take nothing from their other links. Infinity limits nothing.
  virtual void set_capacity(LinkId link, double bytes_per_s) = 0;
  /// Asking changes no result.
  [[nodiscard]] virtual double remaining_bytes(FlowId flow) const = 0;
  /// From now on, raises each link's entry to the highest rate that it carries.
  virtual void meter_peaks(std::vector<double>& peaks_bytes_per_s) = 0;

  // A network that has no queues throws InputError from the next two.

  /// Call it first of all. The plan must outlive the flows. Without one, each link has one queue.
  virtual void set_queues(const QueuePlan& plan) = 0;
  /// What the queue's flows send, after all changes so far.
  [[nodiscard]] virtual double load_bytes_per_s(LinkId link, QueueIndex queue) = 0;
  /// How often the queues' rates did not settle, and were cut to fit the links.
  [[nodiscard]] virtual std::uint64_t unsettled_solves() const { return 0; }
};

}  // namespace fleetdrill

#pragma once

#include <cstdint>
#include <vector>

#include "models/core/event_queue.hpp"
#include "models/network/flow_progress.hpp"
#include "models/network/flow_registry.hpp"
#include "models/network/network.hpp"
#include "models/network/queue_solver.hpp"
#include "models/network/rate_change_budget.hpp"

namespace fleetdrill {

/// The native network. It solves only when time is about to pass, so all the changes of one instant cost
/// one solve.
class FluidNetwork final : public Network {
 public:
  FluidNetwork(EventQueue& events, std::vector<double> capacities_bytes_per_s,
               RateChangeBudget budget = RateChangeBudget());

  FlowId start(FlowSpec flow, Callback on_sent) override;
  void cancel(FlowId flow) override;
  void reroute(FlowId flow, std::vector<LinkUse> links) override;
  void set_cap(FlowId flow, double bytes_per_s) override;
  void set_capacity(LinkId link, double bytes_per_s) override;
  [[nodiscard]] double remaining_bytes(FlowId flow) const override;
  void meter_peaks(std::vector<double>& peaks_bytes_per_s) override {
    solver_.meter_peaks(peaks_bytes_per_s);
  }
  void set_queues(const QueuePlan& plan) override;
  [[nodiscard]] double load_bytes_per_s(LinkId link, QueueIndex queue) override;
  [[nodiscard]] std::uint64_t unsettled_solves() const override { return solver_.unsettled_solves(); }

  /// Plays the queue's events and the flows' ends in order, as `EventQueue::run_until` does events alone.
  void run_until(double end_s);
  /// As of the last `run_until`. Infinite if no flow will end.
  [[nodiscard]] double next_end_s() const { return progress_.next_end_s(); }
  [[nodiscard]] std::uint64_t solves() const { return solves_; }

 private:
  void update_rates();
  void finish_ended_flows();

  EventQueue& events_;
  FlowRegistry registry_;
  QueueSolver solver_;
  FlowProgress progress_;
  std::vector<FlowId> ended_;
  std::uint64_t solves_ = 0;
  RateChangeBudget budget_;
};

}  // namespace fleetdrill

#pragma once

#include <vector>

#include "models/core/event_queue.hpp"
#include "models/network/flow_registry.hpp"
#include "models/network/network.hpp"
#include "sim/engine/stock_platform.hpp"

namespace fleetdrill {

/// Our Network interface over stock SimGrid, which does all the sharing and all the progress.
///
/// SimGrid cannot move a transfer or hold it at a dead link. So a flow that must do either is parked: its
/// transfer stops, and a new one takes the remaining bytes as soon as the flow can move.
class StockNetwork final : public Network {
 public:
  StockNetwork(EventQueue& events, std::vector<double> capacities_bytes_per_s);

  FlowId start(FlowSpec flow, Callback on_sent) override;
  void cancel(FlowId flow) override;
  void reroute(FlowId flow, std::vector<LinkUse> links) override;
  void set_cap(FlowId flow, double bytes_per_s) override;
  void set_capacity(LinkId link, double bytes_per_s) override;
  [[nodiscard]] double remaining_bytes(FlowId flow) const override;
  void meter_peaks(std::vector<double>& peaks_bytes_per_s) override {
    peaks_bytes_per_s_ = &peaks_bytes_per_s;
  }
  void set_queues(const QueuePlan& plan) override;
  [[nodiscard]] double load_bytes_per_s(LinkId link, QueueIndex queue) override;

  [[nodiscard]] bool has_ended_flows() const { return platform_.has_finished_transfers(); }
  /// Runs the flows' ends and the events of the instant that SimGrid has reached.
  void play(double now_s);
  void park_all();

 private:
  struct Flow {
    /// Its bytes are those that remained when it was last parked.
    FlowSpec spec;
    double start_s = 0;
    /// When it would have ended, had it not been parked.
    double due_s = infinity;
    bool sending = false;
  };

  void raise_peaks();
  void park(FlowId id);
  void resume(FlowId id);
  void finish(FlowId id, double time_s);

  EventQueue& events_;
  std::vector<double> capacities_bytes_per_s_;
  FlowRegistry registry_;
  StockPlatform platform_;
  std::vector<Flow> flows_;
  /// Flows to resume, if they can move, once all the changes of this instant are known.
  std::vector<FlowId> parked_now_;
  std::vector<double>* peaks_bytes_per_s_ = nullptr;
};

}  // namespace fleetdrill

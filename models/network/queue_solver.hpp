#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "models/network/max_min_solver.hpp"

namespace fleetdrill {

/// Rates for flows whose links have several queues. Each link's scheduler divides it among its queues, and
/// each queue is max-min fair among its flows. With no plan it is a plain MaxMinSolver.
///
/// Each queue of each link is a lane: a link of the solver below, whose capacity is what the scheduler would
/// give that queue if it were backlogged, beside the loads of the others. Loads depend on those offers in
/// turn, so the two are iterated, on the links that a change reaches, until no offer moves.
class QueueSolver {
 public:
  /// The plan must outlive the solver.
  explicit QueueSolver(std::vector<double> capacities_bytes_per_s, const QueuePlan* plan = nullptr);

  void add(FlowId id, std::span<const LinkUse> links, double weight, double cap_bytes_per_s);
  void remove(FlowId id);
  void reroute(FlowId id, std::span<const LinkUse> links);
  void set_cap(FlowId id, double bytes_per_s);
  void prefetch(FlowId id) const { lanes_.prefetch(id); }
  void set_capacity(LinkId link, double bytes_per_s);
  /// Traffic that is not a flow, and takes its part of the queue first. It needs a plan.
  void withhold(LinkId link, QueueIndex queue, double bytes_per_s);
  /// From now on, raises each link's entry to the highest load that a solve leaves on it.
  void meter_peaks(std::vector<double>& peaks_bytes_per_s);

  [[nodiscard]] bool needs_solve() const { return lanes_.needs_solve() || !stale_links_.empty(); }
  /// Returns the flows whose rates may have changed. The list lasts until the next solve.
  std::span<const FlowId> solve();

  [[nodiscard]] double rate_bytes_per_s(FlowId id) const { return lanes_.rate_bytes_per_s(id); }
  [[nodiscard]] double load_bytes_per_s(LinkId link, QueueIndex queue) const {
    return lanes_.load_bytes_per_s(lane_of(link, queue));
  }
  [[nodiscard]] std::span<const double> capacities_bytes_per_s() const {
    return plan_ != nullptr ? capacities_bytes_per_s_ : lanes_.capacities_bytes_per_s();
  }
  /// Solves that gave up iterating. Their rates fit the links, but may leave some capacity unused.
  [[nodiscard]] std::uint64_t unsettled_solves() const { return unsettled_solves_; }

 private:
  using ByQueue = std::array<double, most_queues>;

  /// How a lane's offer moves while it is slow to settle.
  struct Stride {
    double share = 0.5;
    double last_gap = 0;
  };

  [[nodiscard]] LinkId lane_of(LinkId link, std::size_t queue) const {
    return LinkId(link.index() * width_ + queue);
  }
  std::span<const LinkUse> enter(FlowId id, std::span<const LinkUse> links);
  void mark_links_stale(FlowId id);
  void mark_stale(LinkId link);
  void solve_lanes();
  [[nodiscard]] ByQueue offers_on(LinkId link) const;
  void adjust_offers(LinkId link, bool cautiously);
  void make_rates_fit();
  void check_and_meter(LinkId link);

  const QueuePlan* plan_;
  /// Lanes to a link.
  std::size_t width_;
  MaxMinSolver lanes_;
  std::vector<double> capacities_bytes_per_s_;
  /// By lane. Empty until something is withheld.
  std::vector<double> withheld_bytes_per_s_;
  std::vector<double>* peaks_bytes_per_s_ = nullptr;
  /// By flow.
  std::vector<std::vector<LinkUse>> lanes_of_flow_;

  std::vector<LinkId> stale_links_;
  std::vector<bool> is_stale_;
  /// Links that `make_rates_fit` left with offers that are too low.
  std::vector<LinkId> narrowed_links_;
  std::vector<LinkId> visited_links_;
  std::vector<FlowId> touched_;
  std::unordered_map<std::size_t, Stride> strides_;
  std::uint64_t unsettled_solves_ = 0;
};

}  // namespace fleetdrill

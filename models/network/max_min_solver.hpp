#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "models/core/indexed_heap.hpp"
#include "models/network/network.hpp"

namespace fleetdrill {

/// Weighted max-min rates for flows that share links as equals. It knows neither time nor bytes.
///
/// A flow's level is its rate over its weight. Progressive filling raises all levels together, and a link
/// that fills becomes the bottleneck of its flows that were still rising. A solve replays that filling on
/// the links that a change reaches, and takes every other flow to stop where it stopped before:
///
/// - A link wakes when its capacity, its set of flows or one flow's level changes.
/// - Waking releases the flows whose bottleneck it was, which wakes their other links.
/// - An awake link that fills holds down the flows above its level, which wakes their other links.
///
/// Queues belong one layer up, in QueueSolver.
class MaxMinSolver {
 public:
  explicit MaxMinSolver(std::vector<double> capacities_bytes_per_s);

  /// The caller chooses ids, and keeps them small.
  void add(FlowId id, std::span<const LinkUse> links, double weight, double cap_bytes_per_s);
  void remove(FlowId id);
  void reroute(FlowId id, std::span<const LinkUse> links);
  void set_cap(FlowId id, double bytes_per_s);
  void set_capacity(LinkId link, double bytes_per_s);
  /// From now on, raises each link's entry to the highest load that a solve leaves on it.
  void meter_peaks(std::vector<double>& peaks_bytes_per_s) { peaks_bytes_per_s_ = &peaks_bytes_per_s; }
  /// A hint that the flow will soon change or leave.
  void prefetch(FlowId id) const {
    for (const Hop& hop : flows_[id.index()].hops) {
      __builtin_prefetch(&busy_[hop.slot.index()]);
    }
  }

  [[nodiscard]] bool needs_solve() const { return !awake_.empty() || !added_.empty(); }
  /// Returns the flows whose rates may have changed. The list lasts until the next solve.
  std::span<const FlowId> solve();

  /// As of the last solve. Infinite if nothing limits the flow.
  [[nodiscard]] double rate_bytes_per_s(FlowId id) const;
  [[nodiscard]] double load_bytes_per_s(LinkId link) const;
  [[nodiscard]] bool is_used(LinkId link) const { return slots_[link.index()].valid(); }
  [[nodiscard]] std::span<const double> capacities_bytes_per_s() const { return capacities_bytes_per_s_; }

 private:
  /// Only links that carry flows have a record, so an idle one costs twelve bytes.
  using Slot = Id<struct SlotTag>;

  struct Member {
    FlowId flow;
    std::uint32_t hop = 0;
    /// Coefficient times weight: the link's load for each unit of the flow's level.
    double pull = 0;
  };
  // The usual link has one flow, and the usual flow few hops. Held in place, they cost no allocation and no
  // second miss of the cache.
  struct BusyLink {
    boost::container::small_vector<Member, 1> members;
    double capacity_bytes_per_s = 0;
    LinkId id;
    bool awake = false;
    bool may_be_bottleneck = false;
  };
  struct Hop {
    Slot slot;
    std::uint32_t member = 0;
  };
  struct Flow {
    boost::container::small_vector<Hop, 4> hops;
    double level = 0;
    double weight = 1;
    double cap_bytes_per_s = infinity;
    /// None if the flow runs at its cap.
    Slot bottleneck;
    bool present = false;
    bool touched = false;
  };

  Slot slot_for(LinkId link);
  void wake(Slot slot);
  void touch(FlowId id);
  void release(FlowId id);
  void spread_waking();
  void fill(Slot slot);
  void put_links_to_sleep();
  [[nodiscard]] bool is_rising(const Flow& flow) const;
  [[nodiscard]] double earliest_fill_level(const BusyLink& link) const;
  [[nodiscard]] double load_of(const BusyLink& link) const;

  std::vector<double> capacities_bytes_per_s_;
  std::vector<Slot> slots_;
  std::vector<BusyLink> busy_;
  std::vector<Slot> free_slots_;
  std::vector<Flow> flows_;
  std::vector<double>* peaks_bytes_per_s_ = nullptr;

  std::vector<FlowId> added_;
  std::vector<FlowId> touched_;
  std::vector<Slot> awake_;
  /// How many of `awake_` have released their flows and joined `filling_`.
  std::size_t spread_ = 0;
  IndexedHeap<double> filling_;
  /// How far the filling has come.
  double level_ = 0;
};

}  // namespace fleetdrill

#include "models/network/max_min_solver.hpp"

#include <algorithm>
#include <utility>

#include "models/core/errors.hpp"
#include "models/network/flow_checks.hpp"

namespace fleetdrill {
namespace {

/// Levels this close are tied. Otherwise rounding noise would ripple through a whole symmetric fabric.
constexpr double tie_share = 1e-13;
constexpr double overload_share = 1e-9;
/// Below every level, that of stalled flows included.
constexpr double before_filling = -1;

}  // namespace

MaxMinSolver::MaxMinSolver(std::vector<double> capacities_bytes_per_s)
    : capacities_bytes_per_s_(std::move(capacities_bytes_per_s)), slots_(capacities_bytes_per_s_.size()) {
  std::ranges::for_each(capacities_bytes_per_s_, check_capacity);
  busy_.reserve(first_room(slots_.size()));
  flows_.reserve(first_room(slots_.size()));
  awake_.reserve(first_room(slots_.size()));
}

void MaxMinSolver::add(FlowId id, std::span<const LinkUse> links, double weight, double cap_bytes_per_s) {
  if (id.index() >= flows_.size()) {
    flows_.resize(id.index() + 1);
  }
  Flow& flow = flows_[id.index()];
  ensure(!flow.present, "a flow joins the solver once");
  flow.present = true;
  flow.weight = weight;
  flow.cap_bytes_per_s = cap_bytes_per_s;
  flow.level = 0;
  flow.hops.reserve(links.size());
  for (const LinkUse& use : links) {
    if (use.coefficient > 0) {
      const Slot slot = slot_for(use.link);
      auto& members = busy_[slot.index()].members;
      members.push_back({id, static_cast<std::uint32_t>(flow.hops.size()), use.coefficient * weight});
      flow.hops.push_back({slot, static_cast<std::uint32_t>(members.size() - 1)});
      wake(slot);
    }
  }
  added_.push_back(id);
}

void MaxMinSolver::remove(FlowId id) {
  ensure(id.index() < flows_.size() && flows_[id.index()].present, "a flow leaves the solver once");
  Flow& flow = flows_[id.index()];
  for (const Hop& hop : flow.hops) {
    auto& members = busy_[hop.slot.index()].members;
    if (hop.member + 1 < members.size()) {
      const Member moved = members[hop.member] = members.back();
      flows_[moved.flow.index()].hops[moved.hop].member = hop.member;
    }
    members.pop_back();
    wake(hop.slot);
  }
  flow.hops.clear();
  flow.present = false;
}

void MaxMinSolver::reroute(FlowId id, std::span<const LinkUse> links) {
  remove(id);
  add(id, links, flows_[id.index()].weight, flows_[id.index()].cap_bytes_per_s);
}

void MaxMinSolver::set_cap(FlowId id, double bytes_per_s) {
  ensure(bytes_per_s >= 0, "a flow's cap is zero or more");
  if (std::exchange(flows_[id.index()].cap_bytes_per_s, bytes_per_s) != bytes_per_s) {
    added_.push_back(id);
  }
}

void MaxMinSolver::set_capacity(LinkId link, double bytes_per_s) {
  ensure(link.index() < slots_.size(), "a link whose capacity changes exists");
  check_capacity(bytes_per_s);
  const double old_bytes_per_s = std::exchange(capacities_bytes_per_s_[link.index()], bytes_per_s);
  if (const Slot slot = slots_[link.index()]; slot.valid() && bytes_per_s != old_bytes_per_s) {
    busy_[slot.index()].capacity_bytes_per_s = bytes_per_s;
    wake(slot);
  }
}

std::span<const FlowId> MaxMinSolver::solve() {
  touched_.clear();
  level_ = before_filling;
  for (const FlowId id : added_) {
    if (flows_[id.index()].present) {
      release(id);
    }
  }
  added_.clear();

  for (spread_waking(); !filling_.empty(); spread_waking()) {
    const std::size_t next = filling_.top();
    level_ = filling_.top_key();
    // Its flows may have stopped elsewhere since it was queued, which only ever delays it.
    const double fill_level = earliest_fill_level(busy_[next]);
    if (fill_level == infinity) {
      filling_.erase(next);
    } else if (fill_level > level_) {
      filling_.set(next, fill_level);
    } else {
      filling_.erase(next);
      fill(Slot(next));
    }
  }

  put_links_to_sleep();
  for (const FlowId id : touched_) {
    flows_[id.index()].touched = false;
  }
  return touched_;
}

double MaxMinSolver::rate_bytes_per_s(FlowId id) const {
  const Flow& flow = flows_[id.index()];
  return flow.bottleneck.valid() ? flow.level * flow.weight : flow.cap_bytes_per_s;
}

double MaxMinSolver::load_bytes_per_s(LinkId link) const {
  const Slot slot = slots_[link.index()];
  return slot.valid() ? load_of(busy_[slot.index()]) : 0;
}

MaxMinSolver::Slot MaxMinSolver::slot_for(LinkId link) {
  Slot& slot = slots_[link.index()];
  if (!slot.valid()) {
    if (free_slots_.empty()) {
      free_slots_.emplace_back(busy_.size());
      busy_.emplace_back();
    }
    slot = free_slots_.back();
    free_slots_.pop_back();
    busy_[slot.index()].id = link;
    busy_[slot.index()].capacity_bytes_per_s = capacities_bytes_per_s_[link.index()];
  }
  return slot;
}

void MaxMinSolver::wake(Slot slot) {
  if (!std::exchange(busy_[slot.index()].awake, true)) {
    awake_.push_back(slot);
  }
}

void MaxMinSolver::touch(FlowId id) {
  Flow& flow = flows_[id.index()];
  if (!std::exchange(flow.touched, true)) {
    touched_.push_back(id);
    for (const Hop& hop : flow.hops) {
      wake(hop.slot);
    }
  }
}

/// The flow rises to its cap, unless a link fills first. So caps need no place in the queue.
void MaxMinSolver::release(FlowId id) {
  Flow& flow = flows_[id.index()];
  flow.level = flow.cap_bytes_per_s / flow.weight;
  flow.bottleneck = {};
  touch(id);
}

void MaxMinSolver::spread_waking() {
  for (; spread_ < awake_.size(); ++spread_) {
    const Slot slot = awake_[spread_];
    BusyLink& link = busy_[slot.index()];
    if (std::exchange(link.may_be_bottleneck, false)) {
      for (const Member& member : link.members) {
        const Flow& flow = flows_[member.flow.index()];
        if (flow.bottleneck == slot && is_rising(flow)) {
          release(member.flow);
        }
        link.may_be_bottleneck |= flow.bottleneck == slot;
      }
    }
    if (const double fill_level = earliest_fill_level(link); fill_level < infinity) {
      filling_.set(slot.index(), fill_level);
    }
  }
}

void MaxMinSolver::fill(Slot slot) {
  BusyLink& link = busy_[slot.index()];
  link.may_be_bottleneck = true;
  for (const Member& member : link.members) {
    Flow& flow = flows_[member.flow.index()];
    if (is_rising(flow)) {
      flow.level = level_;
      flow.bottleneck = slot;
      touch(member.flow);
    }
  }
}

/// Only the loads of awake links have changed, so checking those checks the whole network.
void MaxMinSolver::put_links_to_sleep() {
  for (const Slot slot : awake_) {
    BusyLink& link = busy_[slot.index()];
    link.awake = false;
    if (link.members.empty()) {
      slots_[link.id.index()] = {};
      free_slots_.push_back(slot);
    } else if (link.capacity_bytes_per_s < infinity) {
      const double load = load_of(link);
      ensure(load <= link.capacity_bytes_per_s * (1 + overload_share),
             "no link carries more than its capacity");
      if (peaks_bytes_per_s_ != nullptr) {
        double& peak = (*peaks_bytes_per_s_)[link.id.index()];
        peak = std::max(peak, load);
      }
    }
  }
  awake_.clear();
  spread_ = 0;
}

bool MaxMinSolver::is_rising(const Flow& flow) const { return flow.level > level_ * (1 + tie_share); }

/// Where the link fills if none of its rising flows stops first. Infinite if it cannot fill.
double MaxMinSolver::earliest_fill_level(const BusyLink& link) const {
  if (link.capacity_bytes_per_s == infinity) {
    return infinity;
  }
  double stopped_bytes_per_s = 0;
  double rising_pull = 0;
  for (const Member& member : link.members) {
    const Flow& flow = flows_[member.flow.index()];
    if (is_rising(flow)) {
      rising_pull += member.pull;
    } else {
      stopped_bytes_per_s += member.pull * flow.level;
    }
  }
  if (rising_pull == 0) {
    return infinity;
  }
  return std::max(level_, (link.capacity_bytes_per_s - stopped_bytes_per_s) / rising_pull);
}

double MaxMinSolver::load_of(const BusyLink& link) const {
  double bytes_per_s = 0;
  for (const Member& member : link.members) {
    bytes_per_s += member.pull * flows_[member.flow.index()].level;
  }
  return bytes_per_s;
}

}  // namespace fleetdrill

#include "models/network/queue_solver.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "models/core/errors.hpp"
#include "models/core/sorted.hpp"
#include "models/network/flow_checks.hpp"

namespace fleetdrill {
namespace {

/// As a share of the link. Offers closer than this are equal.
constexpr double settled_share = 1e-12;
constexpr double overload_share = 1e-9;
/// Whole steps end exactly where queues do not depend on each other in a circle. In a circle they can swing.
constexpr int bold_rounds = 12;
constexpr int most_rounds = 3000;
constexpr double stride_growth = 1.2;
constexpr double least_stride = 0.02;

std::size_t width_of(const QueuePlan* plan) {
  std::size_t width = 1;
  if (plan != nullptr) {
    for (const std::vector<QueueRule>& rules : plan->schedulers) {
      width = std::max(width, rules.size());
    }
  }
  return width;
}

}  // namespace

QueueSolver::QueueSolver(std::vector<double> capacities_bytes_per_s, const QueuePlan* plan)
    : plan_(plan),
      width_(width_of(plan)),
      lanes_(plan != nullptr ? std::vector(capacities_bytes_per_s.size() * width_, infinity)
                             : std::exchange(capacities_bytes_per_s, {})),
      capacities_bytes_per_s_(std::move(capacities_bytes_per_s)),
      is_stale_(capacities_bytes_per_s_.size()) {
  std::ranges::for_each(capacities_bytes_per_s_, check_capacity);
}

void QueueSolver::add(FlowId id, std::span<const LinkUse> links, double weight, double cap_bytes_per_s) {
  lanes_.add(id, enter(id, links), weight, cap_bytes_per_s);
}

void QueueSolver::remove(FlowId id) {
  lanes_.remove(id);
  mark_links_stale(id);
}

void QueueSolver::reroute(FlowId id, std::span<const LinkUse> links) {
  mark_links_stale(id);
  lanes_.reroute(id, enter(id, links));
}

void QueueSolver::set_cap(FlowId id, double bytes_per_s) { lanes_.set_cap(id, bytes_per_s); }

void QueueSolver::set_capacity(LinkId link, double bytes_per_s) {
  if (plan_ == nullptr) {
    lanes_.set_capacity(link, bytes_per_s);
    return;
  }
  check_capacity(bytes_per_s);
  if (std::exchange(capacities_bytes_per_s_.at(link.index()), bytes_per_s) != bytes_per_s) {
    mark_stale(link);
  }
}

void QueueSolver::withhold(LinkId link, QueueIndex queue, double bytes_per_s) {
  ensure(plan_ != nullptr, "only links with queues withhold by queue");
  withheld_bytes_per_s_.resize(capacities_bytes_per_s_.size() * width_);
  if (std::exchange(withheld_bytes_per_s_[lane_of(link, queue).index()], bytes_per_s) != bytes_per_s) {
    mark_stale(link);
  }
}

void QueueSolver::meter_peaks(std::vector<double>& peaks_bytes_per_s) {
  if (plan_ == nullptr) {
    lanes_.meter_peaks(peaks_bytes_per_s);
  }
  peaks_bytes_per_s_ = &peaks_bytes_per_s;
}

std::span<const LinkUse> QueueSolver::enter(FlowId id, std::span<const LinkUse> links) {
  if (plan_ == nullptr) {
    return links;
  }
  lanes_of_flow_.resize(std::max(lanes_of_flow_.size(), id.index() + 1));
  std::vector<LinkUse>& lanes = lanes_of_flow_[id.index()];
  lanes.clear();
  for (const LinkUse& use : links) {
    ensure(use.queue < plan_->rules_of(use.link).size(), "a flow's queues exist");
    lanes.emplace_back(lane_of(use.link, use.queue), use.coefficient);
  }
  mark_links_stale(id);
  return lanes;
}

void QueueSolver::mark_links_stale(FlowId id) {
  if (plan_ != nullptr) {
    for (const LinkUse& lane : lanes_of_flow_[id.index()]) {
      mark_stale(LinkId(lane.link.index() / width_));
    }
  }
}

void QueueSolver::mark_stale(LinkId link) {
  if (!is_stale_[link.index()]) {
    is_stale_[link.index()] = true;
    stale_links_.push_back(link);
  }
}

std::span<const FlowId> QueueSolver::solve() {
  if (plan_ == nullptr) {
    return lanes_.solve();
  }
  touched_.clear();
  strides_.clear();
  for (const LinkId link : std::exchange(narrowed_links_, {})) {
    mark_stale(link);
  }
  for (int round = 0; needs_solve() && round < most_rounds; ++round) {
    for (const LinkId link : std::exchange(stale_links_, {})) {
      is_stale_[link.index()] = false;
      visited_links_.push_back(link);
      adjust_offers(link, round >= bold_rounds);
    }
    solve_lanes();
    if (round % bold_rounds == bold_rounds - 1) {
      sort_unique(visited_links_);
      sort_unique(touched_);
    }
  }
  if (needs_solve()) {
    make_rates_fit();
  }
  sort_unique(visited_links_);
  for (const LinkId link : std::exchange(visited_links_, {})) {
    check_and_meter(link);
  }
  sort_unique(touched_);
  return touched_;
}

void QueueSolver::solve_lanes() {
  for (const FlowId id : lanes_.solve()) {
    touched_.push_back(id);
    mark_links_stale(id);
  }
}

QueueSolver::ByQueue QueueSolver::offers_on(LinkId link) const {
  const std::size_t queues = plan_->rules_of(link).size();
  const double capacity = capacities_bytes_per_s_[link.index()];
  ByQueue offers{};
  if (capacity == 0 || capacity == infinity) {
    offers.fill(capacity);
    return offers;
  }
  std::array<QueueRule, most_queues> rules;
  ByQueue demands{};
  ByQueue withheld{};
  double free_bytes_per_s = capacity;
  for (std::size_t queue = 0; queue < queues; ++queue) {
    const LinkId lane = lane_of(link, queue);
    withheld.at(queue) = withheld_bytes_per_s_.empty() ? 0 : withheld_bytes_per_s_[lane.index()];
    demands.at(queue) = lanes_.load_bytes_per_s(lane) + withheld.at(queue);
    free_bytes_per_s -= withheld.at(queue);
    // What is withheld has been granted already.
    QueueRule& rule = rules.at(queue) = plan_->rules_of(link)[queue];
    rule.guarantee = std::max(rule.guarantee, withheld.at(queue) / capacity);
    rule.cap = std::max(rule.cap, rule.guarantee);
  }
  for (std::size_t queue = 0; queue < queues; ++queue) {
    if (lanes_.is_used(lane_of(link, queue))) {
      const double offer = std::min(
          backlogged_bytes_per_s({rules.data(), queues}, demands, queue, capacity) - withheld.at(queue),
          free_bytes_per_s);
      offers.at(queue) = offer > 4 * settled_share * capacity ? offer : 0;
    }
  }
  return offers;
}

void QueueSolver::adjust_offers(LinkId link, bool cautiously) {
  const ByQueue offers = offers_on(link);
  const double capacity = capacities_bytes_per_s_[link.index()];
  for (std::size_t queue = 0; queue < plan_->rules_of(link).size(); ++queue) {
    const LinkId lane = lane_of(link, queue);
    const double before = lanes_.capacities_bytes_per_s()[lane.index()];
    double offer = offers.at(queue);
    if (offer == before || !lanes_.is_used(lane)) {
      continue;
    }
    const double gap = offer - before;
    const bool is_close = std::isfinite(gap) && std::abs(gap) <= settled_share * capacity;
    if (is_close && offer > 0) {
      continue;
    }
    if (cautiously && std::isfinite(gap) && !is_close) {
      Stride& stride = strides_[lane.index()];
      const bool turned = gap * std::exchange(stride.last_gap, gap) < 0;
      stride.share = std::clamp(stride.share * (turned ? 0.5 : stride_growth), least_stride, 1.0);
      offer = before + stride.share * gap;
      mark_stale(link);
    }
    lanes_.set_capacity(lane, offer);
  }
}

/// Holds each queue that is still moving to no more than it has and may have. Then a link's lanes sum to at
/// most its capacity, whatever happens elsewhere, so each link needs this once.
void QueueSolver::make_rates_fit() {
  ++unsettled_solves_;
  std::set<LinkId> narrowed;
  while (needs_solve()) {
    for (const LinkId link : std::exchange(stale_links_, {})) {
      is_stale_[link.index()] = false;
      if (capacities_bytes_per_s_[link.index()] < infinity && narrowed.insert(link).second) {
        const ByQueue offers = offers_on(link);
        for (std::size_t queue = 0; queue < plan_->rules_of(link).size(); ++queue) {
          const LinkId lane = lane_of(link, queue);
          lanes_.set_capacity(lane, std::min(offers.at(queue), lanes_.load_bytes_per_s(lane)));
        }
      }
    }
    solve_lanes();
  }
  narrowed_links_.assign(narrowed.begin(), narrowed.end());
  visited_links_.insert(visited_links_.end(), narrowed.begin(), narrowed.end());
}

void QueueSolver::check_and_meter(LinkId link) {
  const double capacity = capacities_bytes_per_s_[link.index()];
  if (capacity == infinity) {
    return;
  }
  double load = 0;
  for (std::size_t queue = 0; queue < width_; ++queue) {
    load += lanes_.load_bytes_per_s(lane_of(link, queue));
  }
  ensure(load <= capacity * (1 + overload_share), "no link's queues carry more than its capacity");
  if (peaks_bytes_per_s_ != nullptr) {
    double& peak = (*peaks_bytes_per_s_)[link.index()];
    peak = std::max(peak, load);
  }
}

}  // namespace fleetdrill

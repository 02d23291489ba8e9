#include "models/steps/cut_watch.hpp"

#include <algorithm>
#include <utility>

namespace fleetdrill {

CutWatch::CutWatch(Clock& clock, const Deployment& deployment, const Router& router, double timeout_s,
                   std::function<void(std::vector<LinkId>)> on_timeout)
    : clock_(clock),
      deployment_(deployment),
      router_(router),
      timeout_s_(timeout_s),
      on_timeout_(std::move(on_timeout)),
      timer_(clock) {}

void CutWatch::update(std::vector<LinkId> dead_links) {
  if (dead_links.empty()) {
    snapshots_.clear();
    timer_.cancel();
  } else if (snapshots_.empty() || snapshots_.back().dead_links != dead_links) {
    snapshots_.push_back({clock_.now_s(), std::move(dead_links)});
    arm();
  }
}

void CutWatch::arm() {
  // The last rank, so that a link that returns at the very time-out is in time.
  timer_.at(snapshots_.front().since_s + timeout_s_, Rank::Sample, [this] { check(); });
}

void CutWatch::check() {
  if (one_connection_was_cut_throughout()) {
    on_timeout_(snapshots_.back().dead_links);
    return;
  }
  snapshots_.pop_front();
  arm();
}

bool CutWatch::one_connection_was_cut_throughout() const {
  const auto throughout = [this](const auto& is_cut) { return std::ranges::all_of(snapshots_, is_cut); };
  const auto link_was_dead = [&](LinkId link) {
    return throughout(
        [&](const Snapshot& snapshot) { return std::ranges::binary_search(snapshot.dead_links, link); });
  };
  const auto route_was_cut = [&](const Connection& connection) {
    return throughout([&](const Snapshot& snapshot) {
      bool cut = false;
      router_.for_each_link(connection.route, [&](LinkId link, double /*share*/) {
        cut = cut || std::ranges::binary_search(snapshot.dead_links, link);
      });
      return cut;
    });
  };
  return std::ranges::any_of(snapshots_.front().dead_links, link_was_dead) ||
         std::ranges::any_of(deployment_.connections(), route_was_cut);
}

}  // namespace fleetdrill

#include <algorithm>
#include <set>
#include <utility>

#include "models/routing/path_balancer.hpp"

namespace fleetdrill {
namespace {

/// A path must be better by more than rounding.
constexpr double clear_gain = 1 + 1e-9;
constexpr std::uint64_t tries_between_looks = 16;
/// Streams of different workloads could chase each other for ever.
constexpr int most_sweeps = 8;

/// A NIC starts a stream on a hashed path. While the stream is congested, the NIC tries one other hash in
/// each round, and keeps it if that path is less congested.
///
/// A real NIC would go on trying where there is nothing better. Those tries change nothing, so such a stream
/// rests here until something changes at one of its ends.
class FeedbackBalancer : public PathBalancer {
 public:
  using PathBalancer::PathBalancer;

  [[nodiscard]] bool is_probing() const override { return !tries_.empty() || !stirred_.empty(); }

  void probe() override {
    if (tries_.empty()) {
      wake_near_moves();
    }
    for (auto entry = tries_.begin(); entry != tries_.end();) {
      entry = try_another_path(entry->first, entry->second++) ? std::next(entry) : tries_.erase(entry);
    }
  }

 private:
  void place_new(StreamId id) override {
    const PathChoice choice = finder().choice_for(stream(id).key);
    lay(id, choice, ecmp_routing().choose(choice));
    wake(id);
    sweeps_ = 0;
  }

  /// The same hash gives the same path, unless that has died or a preferred one has come back.
  void place_again(const std::vector<StreamId>& streams) override {
    for (const StreamId& id : streams) {
      lift(id);
      place_new(id);
      stir(id);
    }
  }

  void on_removed(StreamId id) override {
    wake(id);
    tries_.erase(id);
    stir(id);
    sweeps_ = 0;
  }

  void wake(StreamId id) {
    resting_[stream(id).key.from].erase(id);
    resting_[stream(id).key.to].erase(id);
    tries_.try_emplace(id, 0);
  }

  void stir(StreamId id) {
    for (const SwitchId end : {stream(id).key.from, stream(id).key.to}) {
      if (!resting_[end].empty()) {
        stirred_.insert(end);
      }
    }
  }

  void wake_near_moves() {
    const std::set<SwitchId> stirred = std::exchange(stirred_, {});
    if (++sweeps_ > most_sweeps) {
      return;
    }
    for (const SwitchId end : stirred) {
      for (const StreamId& id : std::set(resting_[end])) {
        wake(id);
      }
    }
  }

  /// Demand over capacity if the stream used the link, as the share of marked packets shows it to a NIC.
  [[nodiscard]] double congestion(const Stream& probed, const PathChoice& choice, LinkId link) const {
    const double added =
        std::ranges::find(probed.links, link) == probed.links.end() ? probed.demand.bytes_per_s : 0;
    const double demand = added + own_demand_bytes_per_s(link, probed.demand.when) +
                          foreign_demand_bytes_per_s(link, probed.demand.when.workload);
    return demand / choice.capacities_bytes_per_s[link.index()];
  }

  /// False once there is no point in trying again.
  bool try_another_path(StreamId id, std::uint64_t tries) {
    Stream& probed = stream(id);
    LegKey key = probed.key;
    key.key = RandomStream(key.key).bits(tries);
    const PathChoice choice = finder().choice_for(key);
    double present = 0;
    for (const LinkId link : probed.links) {
      present = std::max(present, congestion(probed, choice, link));
    }
    if (present <= clear_gain ||
        (tries % tries_between_looks == 0 && !has_better_path(probed, choice, present))) {
      resting_[key.from].insert(id);
      resting_[key.to].insert(id);
      return false;
    }
    const Path path = ecmp_routing().choose(choice);
    double other = 0;
    path.for_each_link(
        [&](LinkId link, double /*share*/) { other = std::max(other, congestion(probed, choice, link)); });
    if (other * clear_gain < present) {
      lift(id);
      probed.key = key;
      lay(id, choice, path);
      stir(id);
    }
    // With a shared hash some paths exist that no hash leads to.
    return tries < tries_between_looks * choice.graph.edges.size();
  }

  [[nodiscard]] bool has_better_path(const Stream& probed, const PathChoice& choice, double present) const {
    std::vector<double> congestions;
    congestions.reserve(choice.graph.edges.size());
    for (const PathGraph::Edge& edge : choice.graph.edges) {
      congestions.push_back(congestion(probed, choice, edge.link));
    }
    return lowest_bottleneck(choice.graph, congestions) * clear_gain < present;
  }

  /// The streams that are looking for a path, and how often each has tried.
  std::map<StreamId, std::uint64_t> tries_;
  /// The others, under each of their ends.
  std::map<SwitchId, std::set<StreamId>> resting_;
  std::set<SwitchId> stirred_;
  int sweeps_ = 0;
};

}  // namespace

std::unique_ptr<PathBalancer> make_feedback_balancer(PathFinder& finder) {
  return std::make_unique<FeedbackBalancer>(finder);
}

/// The delay, for a NIC to notice that a path has died or slowed, is assumed.
const RoutingScheme& feedback_routing() {
  static constexpr RoutingScheme scheme{
      .name = "feedback", .default_reconverge = "100ms", .paths = PathsBy::Feedback, .sees_capacity = true};
  return scheme;
}

}  // namespace fleetdrill

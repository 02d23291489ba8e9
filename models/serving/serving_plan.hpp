#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "models/serving/inference_times.hpp"
#include "models/serving/request_trace.hpp"
#include "models/topology/topology.hpp"
#include "models/workloads/daily_steps.hpp"

namespace fleetdrill {

enum class RequestPriority : std::uint8_t { Low, Normal, High };
inline constexpr std::array<std::string_view, 3> request_priority_names = {"low", "normal", "high"};

/// One entry of a workload's `requests`.
struct RequestSource {
  ClusterId from;
  RequestPriority priority = RequestPriority::Normal;
  /// By cluster: whether its residency rule lets it be served there.
  std::vector<bool> may_serve;
  /// Null if it sends at a rate.
  std::shared_ptr<const RequestTrace> replay;
  double rate_per_s = 0;
  /// In order, and the first is at 0.
  std::vector<DailyStep> daily;
  /// Lengths are drawn from the rows of `lengths`, or without it from each list by itself.
  std::shared_ptr<const RequestTrace> lengths;
  std::vector<std::uint32_t> prompts;
  std::vector<std::uint32_t> outputs;

  double expected_requests = 0;
  double mean_prompt_tokens = 1;
  double mean_output_tokens = 1;
};

enum class ReplicaRole : std::uint8_t { Whole, Prefill, Decode };
inline constexpr std::array<std::string_view, 3> replica_role_names = {"whole", "prefill", "decode"};

/// What the replicas of one pool can do.
struct ReplicaAbility {
  ReplicaRole role = ReplicaRole::Whole;
  /// Null for a measured service time.
  std::shared_ptr<const InferenceTimes> times;
  double service_s = 0;
  int batch = 1;
  double prefill_tokens = 1;
  double kv_tokens = infinity;

  /// What a request keeps in the cache of such a replica, at its longest.
  [[nodiscard]] double kv_tokens_of(RequestShape shape) const {
    const double tokens = shape.prompt + (role == ReplicaRole::Prefill ? 0.0 : shape.output);
    return times ? times->cached_tokens(tokens) : 0;
  }
};

/// The replicas of one role in one cluster.
struct ReplicaPoolPlan {
  ClusterId cluster;
  ReplicaAbility ability;
  int replicas = 0;
  /// At least one of the two is 1.
  int replicas_in_node = 1;
  int nodes_in_replica = 1;
  /// A replica of several nodes fits into one NVLink domain, and so must stay in one.
  bool needs_one_domain = false;
  /// Those of time 0, in the order in which they fill.
  std::vector<NodeId> nodes;
  /// Those that it may grow onto.
  std::vector<NodeId> allowed;

  /// For requests of the mean shape: how many fill a healthy replica, how long each then stays, and how
  /// long one stays and its prompt takes alone.
  double slots = 1;
  double stay_s = 0;
  double lone_stay_s = 0;
  double prompt_s = 0;

  /// The share of its greatest throughput at which a replica holds so many requests, and the inverse. Each
  /// request in a batch slows the others, so a replica that is half full is far more than half loaded. A
  /// backlog counts as a load above 1.
  [[nodiscard]] double load_at(double held) const;
  [[nodiscard]] double held_at(double load) const;

  /// Whether a replica's all-reduces go through its NICs.
  [[nodiscard]] bool spans_domains() const { return nodes_in_replica > 1 && !needs_one_domain; }
};

/// Where the pools of one cluster stand in the plan. The two are the same unless prefill has its own pool.
struct ServingSite {
  std::size_t first_pool = 0;
  std::size_t last_pool = 0;

  [[nodiscard]] bool is_split() const { return first_pool != last_pool; }
};

enum class RequestTiming : std::uint8_t { Ttft, Tpot, Latency };
inline constexpr std::array<std::string_view, 3> request_timing_names = {"ttft", "tpot", "latency"};
/// By `RequestTiming`.
using RequestTimings = std::array<double, request_timing_names.size()>;

/// An `inference` workload, checked and placed.
struct ServingPlan {
  std::vector<RequestSource> sources;
  std::vector<ReplicaPoolPlan> pools;
  /// By cluster. No value for one without replicas.
  std::vector<std::optional<ServingSite>> sites;
  int tp = 1;
  double cold_start_s = 0;
  /// Infinite where there is none.
  RequestTimings objectives_s = {infinity, infinity, infinity};
  double target_share = 0;
  double sample_above = 0;

  [[nodiscard]] double expected_requests() const;
  /// Whether caches move between pools.
  [[nodiscard]] bool moves_caches() const;
  /// Each once, in order: the clusters that send requests or have replicas, and the sources' priorities.
  [[nodiscard]] std::vector<ClusterId> regions() const;
  [[nodiscard]] std::vector<RequestPriority> priorities() const;
};

/// The first of these nodes that can be one replica of the pool together. Empty if there are none.
std::vector<NodeId> nodes_for_replica(const Topology& topology, const ReplicaPoolPlan& pool,
                                      const std::vector<NodeId>& candidates);

}  // namespace fleetdrill

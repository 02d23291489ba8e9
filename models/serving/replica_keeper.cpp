#include "models/serving/replica_keeper.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "models/serving/traffic_fingerprint.hpp"

namespace fleetdrill {
namespace {

/// How often a replica that drains is asked whether it is empty.
constexpr double drain_poll_s = 1;

}  // namespace

ReplicaKeeper::ReplicaKeeper(const Parts& parts, double health_check_s, ReplicaUpkeep upkeep, Callback wake)
    : fleet_(parts.fleet),
      spec_(parts.spec),
      plan_(parts.plan),
      nodes_(parts.nodes),
      pipeline_(parts.pipeline),
      caches_(parts.caches),
      balancer_(parts.balancer),
      touched_(parts.touched),
      health_check_s_(health_check_s),
      upkeep_(std::move(upkeep)),
      wake_(std::move(wake)),
      troubles_(plan_.sites.size()) {
  for (std::size_t pool = 0; pool < plan_.pools.size(); ++pool) {
    pools_.push_back({plan_.pools[pool].replicas});
    for (int replica = 0; replica < plan_.pools[pool].replicas; ++replica) {
      open(pool, nodes_.first_seat(pool, replica), Phase::Serving);
    }
  }
  subscribe();
}

// One replica

void ReplicaKeeper::open(std::size_t pool, ReplicaSeat seat, Phase phase) {
  const ServingReplicaId id = pipeline_.bank().open(pool, seat.gpus);
  lives_.push_back({.id = id, .pool = pool, .seat = std::move(seat), .phase = phase});
  survey(lives_.back());
  touch_faults_on(lives_.back().seat);
}

void ReplicaKeeper::start_cold(Life& life, double now_s, EventId cause) {
  life.phase = Phase::Starting;
  life.warm_s = std::max(now_s, life.seat.ready_s) + plan_.cold_start_s;
  ++cold_starts_;
  fleet_.timeline.add(
      {EventKind::Action, "start_replica", fleet_.topology.name_of(life.seat.nodes.front()), cause,
       fmt::format("of {}, takes {}", spec_.name, format_quantity(life.warm_s - now_s, Dimension::Time))});
}

void ReplicaKeeper::check_health(Life& life, double now_s) {
  const bool was_down = life.verdict.is_down();
  const bool was_recovering = was_down && life.verdict.due_s() != infinity;
  life.verdict.observe(life.is_unwell(), now_s, health_check_s_);
  if (life.verdict.is_down() && life.is_unwell() && (!was_down || was_recovering)) {
    life.has_lost_requests = true;
    life.signal = troubles_[plan_.pools[life.pool].cluster.index()] = fleet_.timeline.add(
        {EventKind::Signal, "replica_down", fleet_.topology.name_of(life.seat.nodes.front()), life.fault,
         fmt::format("of {}", spec_.name)});
    upkeep_.report(life.seat.nodes, life.signal);
  }
  if (upkeep_.restarts && life.verdict.is_down() && life.has_crashed && !life.is_broken &&
      life.phase != Phase::Draining) {
    life.has_crashed = false;
    start_cold(life, now_s, life.signal);
    life.verdict.observe(life.is_unwell(), now_s, health_check_s_);
  }
  if (life.phase == Phase::Starting && life.warm_s <= now_s && !life.has_crashed) {
    life.phase = Phase::Serving;
  }
}

void ReplicaKeeper::follow_cordons(Life& life) {
  const auto cordoned = std::ranges::find_if(
      life.seat.nodes, [this](NodeId node) { return fleet_.allocator.is_cordoned(node); });
  const bool must_leave = cordoned != life.seat.nodes.end();
  if (must_leave && !life.must_leave && life.phase != Phase::Draining) {
    pools_[life.pool].vacancies.push_back({*cordoned, life.verdict.is_down() ? life.signal : EventId()});
  }
  life.must_leave = must_leave;
  if (must_leave && (life.verdict.is_down() || life.phase == Phase::Starting)) {
    life.phase = Phase::Draining;
  }
}

void ReplicaKeeper::publish(Life& life, double now_s, const Hurry& hurry) {
  ReplicaBank& bank = pipeline_.bank();
  const auto is_empty = [&] { return bank[life.id].held + bank[life.id].lent == 0; };
  if (life.phase == Phase::Draining && !is_empty()) {
    hurry(life.id);
  }
  if (life.phase == Phase::Draining && is_empty()) {
    bank.close(life.id, pipeline_.played_s());
    caches_.close_idle();
    touch_faults_on(life.seat);
    nodes_.vacate(life.seat);
    life.phase = Phase::Gone;
    return;
  }
  bank.drive(life.id, [&](BatchEngine& engine) {
    engine.set_speed(life.is_unwell() ? GpuSpeed{0} : life.speed, life.on_slow_links, pipeline_.played_s());
  });
  const bool is_warming = life.phase == Phase::Starting && life.warm_s > now_s;
  due_s_ = std::min({due_s_, life.verdict.due_s(), is_warming ? life.warm_s : infinity,
                     life.phase == Phase::Draining ? now_s + drain_poll_s : infinity});
  is_calm_ = is_calm_ && life.phase != Phase::Draining && (life.verdict.is_down() || !life.is_unwell());
  pools_[life.pool].known_dead += life.verdict.is_down() && life.phase == Phase::Serving ? 1 : 0;
  if (bank[life.id].is_listed) {
    life.fault = life.is_unwell() ? life.fault : EventId();
    StateHash hash;
    hash.add(life.pool).add_real(life.speed.overall).add_real(life.speed.memory);
    hash.add_real(life.links.nvlink).add_real(life.links.pcie).add_real(life.links.nic);
    fingerprint_ += hash.add(plan_.moves_caches() ? life.seat.gpus.front().index() : 0).value();
  }
}

// Pools

void ReplicaKeeper::resize(std::size_t pool, int replicas, EventId cause) {
  pools_[pool].wanted = replicas;
  pools_[pool].resized = cause;
  is_stale_ = true;
}

void ReplicaKeeper::grow(std::size_t pool, int missing, double now_s) {
  std::vector<Vacancy>& vacancies = pools_[pool].vacancies;
  vacancies.resize(std::min(vacancies.size(), static_cast<std::size_t>(std::max(missing, 0))));
  for (; missing > 0; --missing) {
    const Vacancy vacancy = vacancies.empty() ? Vacancy{{}, pools_[pool].resized} : vacancies.back();
    std::optional<ReplicaSeat> seat =
        vacancies.empty() ? nodes_.grow(pool) : nodes_.replace(pool, vacancy.node, vacancy.cause, upkeep_);
    if (!seat) {
      break;
    }
    vacancies.resize(vacancies.size() - (vacancy.node.valid() ? 1 : 0));
    open(pool, std::move(*seat), Phase::Starting);
    lives_.back().fault = vacancy.node.valid() ? vacancy.cause : EventId();
    start_cold(lives_.back(), now_s, vacancy.cause);
    check_health(lives_.back(), now_s);
  }
  pools_[pool].is_short = missing > 0;
}

/// Those that have not started go first, and then the last GPUs, so that whole nodes come free. A dead one
/// stays, or the pool would forget that its node needs care.
void ReplicaKeeper::shrink(std::size_t pool, int surplus) {
  for (; surplus > 0; --surplus) {
    Life& last = *std::ranges::max_element(lives_, {}, [pool](const Life& life) {
      return std::tuple(life.pool == pool && life.phase != Phase::Draining && !life.must_leave,
                        !life.verdict.is_down(), life.phase == Phase::Starting, life.seat.gpus.front());
    });
    last.phase = Phase::Draining;
  }
}

void ReplicaKeeper::balance(std::size_t pool, double now_s) {
  const auto count = [&](const auto& counts) {
    return static_cast<int>(
        std::ranges::count_if(lives_, [&](const Life& life) { return life.pool == pool && counts(life); }));
  };
  const int staying =
      count([](const Life& life) { return life.phase != Phase::Draining && !life.must_leave; });
  grow(pool, pools_[pool].wanted - staying, now_s);
  shrink(pool, staying - pools_[pool].wanted);
  // A live replica on a cordoned node serves on while a successor starts. With none to wait for, it goes.
  int successors = count([](const Life& life) { return life.phase == Phase::Starting; });
  for (Life& life : lives_) {
    if (life.pool == pool && life.must_leave && life.phase == Phase::Serving && successors-- <= 0) {
      life.phase = Phase::Draining;
    }
  }
}

/// Requests are sent again only once the balancers know of every replica that has died at this instant.
void ReplicaKeeper::list_replicas() {
  ReplicaBank& bank = pipeline_.bank();
  std::vector<ServingReplicaId> dead;
  for (Life& life : lives_) {
    bank.set_listed(life.id, life.phase == Phase::Serving && !life.verdict.is_down());
    if (std::exchange(life.has_lost_requests, false)) {
      dead.push_back(life.id);
    }
  }
  for (std::size_t cluster = 0; cluster < plan_.sites.size(); ++cluster) {
    if (const std::optional<ServingSite>& site = plan_.sites[cluster]) {
      balancer_.set_replicas(ClusterId(cluster), bank.listed_in(site->first_pool),
                             bank.listed_in(site->last_pool));
    }
  }
  for (const ServingReplicaId id : dead) {
    pipeline_.evict(id);
  }
}

void ReplicaKeeper::apply(double now_s, const Hurry& hurry) {
  is_stale_ = false;
  for (Life& life : lives_) {
    check_health(life, now_s);
    follow_cordons(life);
  }
  for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
    pools_[pool].short_s = short_s(pool);
    balance(pool, now_s);
    pools_[pool].known_dead = 0;
  }
  applied_s_ = now_s;
  list_replicas();
  due_s_ = infinity;
  is_calm_ = true;
  fingerprint_ = 0;
  for (Life& life : lives_) {
    publish(life, now_s, hurry);
  }
  std::erase_if(lives_, [](const Life& life) { return life.phase == Phase::Gone; });
  tell_of_suffering();
}

}  // namespace fleetdrill

#include "sim/scenario/serving_facet.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/operations/operations.hpp"
#include "models/serving/inference_kind.hpp"
#include "models/serving/inference_workload.hpp"
#include "sim/files/request_trace_csv.hpp"
#include "sim/scenario/policy.hpp"
#include "sim/scenario/world.hpp"

namespace fleetdrill {
namespace {

/// Whether the remediation does this to what has died. A dead replica is treated like a dead job.
bool answers_death_with(const Remediation& remediation, ActionKind action) {
  return std::ranges::any_of(remediation.rules, [action](const Rule& rule) {
    return std::holds_alternative<JobDeathWatch>(rule.watch) && std::ranges::count(rule.actions, action) > 0;
  });
}

class ServingRun : public FacetRun {
 public:
  ServingRun(const RunParts& parts, const ServingPolicy& policy)
      : site_(parts.site), operations_(parts.operations), throttle_(parts.site.fleet) {
    const ReplicaUpkeep upkeep{
        [this, cares = answers_death_with(parts.policy.remediation, ActionKind::Diagnose)](
            const std::vector<NodeId>& nodes, EventId signal) {
          for (std::size_t index = 0; cares && index < nodes.size(); ++index) {
            diagnose(nodes[index], signal);
          }
        },
        [this](NodeId vacated, EventId cause) {
          const SparePool::Promotion spare = operations_.spares().promote(vacated, cause);
          return ReplicaUpkeep::Spare{spare.node, spare.takes_s};
        },
        site_.procedures.swap_s, answers_death_with(parts.policy.remediation, ActionKind::Restart)};
    for (const auto& workload : parts.workloads) {
      if (auto* inference = dynamic_cast<InferenceWorkload*>(workload.get())) {
        services_.push_back(&inference->adopt({policy, upkeep, throttle_}));
      }
    }
  }

  void finish(const FacetResults& results) override {
    for (const InferenceService* service : services_) {
      service->report().write_details(results.metrics, results.tables);
    }
  }

 private:
  [[nodiscard]] bool needs_diagnosis(NodeId node) const {
    return site_.fleet.allocator.holder_of(node).valid() && !site_.fleet.allocator.is_cordoned(node) &&
           !site_.state.outages_of(node).empty();
  }

  /// A node that is well again by then has only lost a process, which has been restarted.
  void diagnose(NodeId node, EventId signal) {
    if (!needs_diagnosis(node) || !examined_.insert(node).second) {
      return;
    }
    const EventId asked = site_.log(action_name(ActionKind::Diagnose), Part(node), signal);
    site_.dispatch.request({ChoreKind::Diagnosis, site_.fleet.topology.name_of(node), asked,
                            [this, node] { return needs_diagnosis(node); }},
                           [this, node, signal] {
                             Clock& clock = site_.fleet.clock;
                             clock.at(clock.now_s() + site_.procedures.diagnose_s, Rank::Action,
                                      [this, node, signal] { conclude(node, signal); });
                           });
  }

  void conclude(NodeId node, EventId signal) {
    // Assumed: how soon somebody looks again at a node that is still dead after a diagnosis found nothing.
    constexpr double again_after_s = 5 * minute_s;
    operations_.examiner().diagnose(std::span(&node, 1), {});
    examined_.erase(node);
    if (Clock& clock = site_.fleet.clock; needs_diagnosis(node)) {
      clock.at(clock.now_s() + again_after_s, Rank::Action, [this, node, signal] { diagnose(node, signal); });
    }
  }

  const Site& site_;
  Operations& operations_;
  ClassThrottle throttle_;
  std::vector<const InferenceService*> services_;
  std::set<NodeId> examined_;
};

class ServingFacetPlan : public FacetPlan {
 public:
  ServingFacetPlan(ServingPolicy policy, const World& world) : policy_(std::move(policy)) {
    for (const auto& [kind, spec] : world.workloads) {
      if (const ServingPlan* plan = serving_plan_of(spec)) {
        std::ranges::move(serving_metric_families(spec.name, *world.topology, *plan),
                          std::back_inserter(families_));
        add_pools(spec.name, *world.topology, *plan);
      }
    }
  }

  [[nodiscard]] std::vector<MetricFamily> metrics() const override { return families_; }
  [[nodiscard]] std::vector<ResultTable> describe() const override { return {pools_}; }
  [[nodiscard]] std::unique_ptr<FacetRun> join(const RunParts& parts) const override {
    return std::make_unique<ServingRun>(parts, policy_);
  }

 private:
  void add_pools(const std::string& name, const Topology& topology, const ServingPlan& plan) {
    for (const ReplicaPoolPlan& pool : plan.pools) {
      const ReplicaAbility& ability = pool.ability;
      pools_.rows.push_back(
          {Value::text(name), Value::text(topology[pool.cluster].name),
           Value::text(std::string(replica_role_names.at(static_cast<std::size_t>(ability.role)))),
           Value::number(pool.replicas), ability.times ? Value::number(ability.kv_tokens) : Value::null(),
           Value::number(pool.slots),
           pool.stay_s > 0 ? Value::number(std::floor(pool.replicas * pool.slots / pool.stay_s * hour_s))
                           : Value::null()});
    }
  }

  ServingPolicy policy_;
  std::vector<MetricFamily> families_;
  ResultTable pools_{"replica_pools",
                     "Replica pools, with estimates for requests of the mean length",
                     {{"workload", "workload", std::nullopt},
                      {"cluster", "cluster", std::nullopt},
                      {"role", "role", std::nullopt},
                      {"replicas", "replicas", MetricUnit::Count},
                      {"kv_tokens", "KV tokens each", MetricUnit::Count},
                      {"slots", "slots each", MetricUnit::Count},
                      {"requests_per_hour", "requests an hour", MetricUnit::Count}}};
};

/// By class: a workload whose steps are no flows in fast mode, so that no sender's cap reaches them.
std::vector<std::string> unthrottlable_classes(const World& world) {
  std::vector<std::string> holders(world.classes.size());
  for (const auto& [kind, spec] : world.workloads) {
    if (kind->name != "background" && kind->name != "flows" && kind->name != "checkpoint_copy") {
      holders[spec.traffic_class.index()] = spec.name;
    }
  }
  return holders;
}

void check_workload(const FacetSetting& setting, const ServingPolicy& policy, const WorkloadSpec& spec,
                    const Fields& fields) {
  const World& world = setting.world;
  const ServingPlan& plan = *serving_plan_of(spec);
  const std::vector<Input> sources = fields.list("requests");
  bool crosses_wan = false;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const RequestSource& sender = plan.sources[source];
    const std::vector<ClusterId> candidates = serving_candidates(*world.topology, plan, policy, sender);
    crosses_wan |= std::ranges::any_of(candidates, [&](ClusterId cluster) { return cluster != sender.from; });
    if (candidates.empty()) {
      sources[source].warn(fmt::format(
          "under {} serving, no cluster that these requests may reach has a replica, so all are dropped",
          policy.is_global ? "global" : "local"));
    }
  }
  if (crosses_wan && world.workloads.size() > 1 &&
      !world.queueing.latency_sensitive.contains(spec.traffic_class)) {
    fields.self().note(
        fmt::format("its requests meet no queueing delay on the WAN, since "
                    "'queueing.latency_sensitive' does not list its class, {}",
                    world.classes[spec.traffic_class.index()]));
  }
}

std::shared_ptr<const FacetPlan> read_serving(const FacetSetting& setting) {
  const World& world = setting.world;
  const bool serves = std::ranges::any_of(
      world.workloads, [](const World::KindedWorkload& one) { return serving_plan_of(one.spec) != nullptr; });
  if (!serves && !setting.policy.has("serving")) {
    return nullptr;
  }
  ServingPolicy policy =
      read_serving_policy(setting.policy.object("serving"), world.classes, unthrottlable_classes(world));
  if (!serves) {
    setting.policy.input("serving").warn("it has no effect, since there is no workload of kind inference");
    return nullptr;
  }
  const auto inputs = setting.scenario.object("workloads").named();
  for (const auto& [kind, spec] : world.workloads) {
    if (serving_plan_of(spec) != nullptr) {
      check_workload(setting, policy, spec, Fields(inputs[spec.id.index()].second, *kind->sections.front()));
    }
  }
  return std::make_shared<const ServingFacetPlan>(std::move(policy), world);
}

}  // namespace

std::function<std::shared_ptr<const RequestTrace>(const Input&)> request_trace_loader(
    std::function<std::filesystem::path(const Input&)> locate) {
  return [locate = std::move(locate)](const Input& file) {
    const std::filesystem::path path = locate(file);
    try {
      return std::make_shared<const RequestTrace>(read_request_trace(path));
    } catch (const InputError& error) {
      file.reject(error.what());
    }
  };
}

Facet serving_facet() {
  return {
      .policy_params = {{"serving", ParamType::Nested,
                         "How inference requests are routed: `local` (the default), `global`, or an object"}},
      .sections = serving_policy_sections(),
      .metric_patterns = {{"Of the requests that arrive in one region",
                           {"NAME.region.CLUSTER", &serving_region_metrics()}},
                          {"Of the requests of one priority, where there are several",
                           {"NAME.priority.PRIORITY", &serving_priority_metrics()}}},
      .read = read_serving};
}

}  // namespace fleetdrill

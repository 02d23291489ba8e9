#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "models/routing/wan_paths.hpp"
#include "models/workloads/workload_kind.hpp"

namespace fleetdrill {
namespace {

struct FlowPlan {
  GpuId from;
  GpuId to;
  double bytes = 0;
  double start_s = 0;
  std::optional<Path> via;
};

class FlowsWorkload : public Workload {
 public:
  FlowsWorkload(const WorkloadSpec& spec, const Fleet& fleet, const std::vector<FlowPlan>& plans)
      : spec_(spec), fleet_(fleet), plans_(plans) {}

  void start() override {
    for (std::size_t index = 0; index < plans_.size(); ++index) {
      fleet_.clock.at(plans_[index].start_s, Rank::Action, [this, index] { send(index); });
    }
  }

  void finish(MetricWriter& metrics, std::vector<std::string>& notes) override {
    const auto completed = static_cast<double>(completed_);
    metrics.set("completed", completed);
    metrics.set("completion_mean_s", mean_of(total_s_, completed));
    metrics.set("completion_max_s", completed_ > 0 ? std::optional(longest_s_) : std::nullopt);
    if (completed_ < plans_.size()) {
      notes.push_back(
          fmt::format("{}: {} of {} flows had not arrived at the end of the run, and the completion times "
                      "leave them out.",
                      spec_.name, plans_.size() - completed_, plans_.size()));
    }
  }

 private:
  void send(std::size_t index) {
    const FlowPlan& plan = plans_[index];
    const RandomStream connection = fleet_.stream.fork("flows").fork(spec_.name).fork(index);
    const RouteId route = plan.via ? fleet_.router.open_pinned(plan.from, plan.to, *plan.via)
                                   : fleet_.router.open({plan.from, plan.to, connection, {spec_.id}});
    fleet_.transport.send({.routes = {{route}}, .bytes = plan.bytes, .traffic_class = spec_.traffic_class},
                          [this, route, &plan] {
                            fleet_.router.close(route);
                            const double taken_s = fleet_.clock.now_s() - plan.start_s;
                            ++completed_;
                            total_s_ += taken_s;
                            longest_s_ = std::max(longest_s_, taken_s);
                          });
  }

  const WorkloadSpec& spec_;
  Fleet fleet_;
  const std::vector<FlowPlan>& plans_;
  std::size_t completed_ = 0;
  double total_s_ = 0;
  double longest_s_ = 0;
};

const Section& flow_section() {
  static const Section section{"workloads.NAME.flows[]",
                               "One transfer from GPU to GPU.",
                               {
                                   {"from", ParamType::Text, "The GPU that sends"},
                                   {"to", ParamType::Text, "The GPU that receives"},
                                   {"size", ParamType::Size, "Bytes to send", "", positive},
                                   {"at", ParamType::Time, "When it starts. Default: 0s"},
                                   {"via", ParamType::Nested,
                                    "Every switch that it crosses, in order, whatever the routing. Between "
                                    "clusters that includes each `CLUSTER/gateway`"},
                               }};
  return section;
}

LinkId link_between(const Topology& topology, SwitchId from, SwitchId to) {
  for (const CableId id : cables_of(topology, Part(from))) {
    const Cable& cable = topology[id];
    if (std::minmax(cable.lower, cable.upper) == std::minmax(from, to)) {
      return link_of(id, cable.lower == from ? Direction::Up : Direction::Down);
    }
  }
  return {};
}

/// The cable from the GPU's NIC to that leaf. Not valid if there is none.
CableId port_to(const Topology& topology, GpuId gpu, SwitchId leaf) {
  const std::vector<CableId> ports = topology.nic_cables_of(gpu);
  const auto found = std::ranges::find(ports, leaf, [&](CableId port) { return topology[port].upper; });
  return found != ports.end() ? *found : CableId();
}

Path read_via(const Input& via, const FlowPlan& plan, const PartFinder& finder) {
  const Topology& topology = finder.topology();
  std::vector<SwitchId> switches;
  std::vector<LinkId> links;
  for (const Input& name : via.list()) {
    const SwitchId next = finder.find_one(name, PartKind::Switch).device();
    if (!switches.empty()) {
      links.push_back(link_between(topology, switches.back(), next));
      if (!links.back().valid()) {
        name.reject(fmt::format("no cable joins {} and {}", topology.name_of(switches.back()),
                                topology.name_of(next)));
      }
    }
    switches.push_back(next);
  }
  const CableId first = switches.empty() ? CableId() : port_to(topology, plan.from, switches.front());
  const CableId last = switches.empty() ? CableId() : port_to(topology, plan.to, switches.back());
  if (!first.valid() || !last.valid()) {
    via.reject(fmt::format("it must start at the sender's leaf, {}, and end at the receiver's, {}",
                           topology.name_of(topology.leaf_of(plan.from)),
                           topology.name_of(topology.leaf_of(plan.to))));
  }
  // The path of a NIC with several ports starts at the NIC, so the port is part of it.
  if (topology[first].lower.valid()) {
    links.insert(links.begin(), link_of(first, Direction::Up));
  }
  if (topology[last].lower.valid()) {
    links.push_back(link_of(last, Direction::Down));
  }
  Path path;
  for (const LinkId link : links) {
    path.extend(topology, link);
  }
  return path;
}

FlowPlan read_flow(const Fields& fields, const PartFinder& finder) {
  const Topology& topology = finder.topology();
  FlowPlan plan{
      .from = finder.find_one(fields.input("from"), PartKind::Gpu).gpu(),
      .to = finder.find_one(fields.input("to"), PartKind::Gpu).gpu(),
      .bytes = fields.number("size"),
      .start_s = fields.optional_number("at").value_or(0),
  };
  if (plan.from == plan.to) {
    fields.reject("to", "a flow needs two different GPUs");
  }
  if (!are_joined(topology, topology.cluster_of(plan.from), topology.cluster_of(plan.to))) {
    fields.reject("to", fmt::format("no 'wan' link leads from {} to {}", topology.name_of(plan.from),
                                    topology.name_of(plan.to)));
  }
  if (fields.has("via")) {
    plan.via = read_via(fields.input("via"), plan, finder);
  }
  return plan;
}

WorkloadSpec read_flows(const Fields& fields, WorkloadSetting& setting) {
  std::vector<FlowPlan> plans;
  double bytes = 0;
  for (const Input& flow : fields.input("flows").list()) {
    bytes += plans.emplace_back(read_flow(Fields(flow, flow_section()), setting.finder())).bytes;
  }
  return {.description = fmt::format("{} flow{}, {} in all", plans.size(), plans.size() == 1 ? "" : "s",
                                     format_quantity(bytes, Dimension::Size)),
          .create = [plans = std::move(plans)](const WorkloadSpec& spec, const Fleet& fleet) {
            return std::make_unique<FlowsWorkload>(spec, fleet, plans);
          }};
}

}  // namespace

const WorkloadKind& flows_kind() {
  static const Section section =
      workload_section("flows", "Single transfers. They hold no nodes and never time out.",
                       {{"flows", ParamType::Nested, "A list of flows"}});
  static const WorkloadKind kind{
      "flows",
      {&section, &flow_section()},
      {
          {"completed", MetricUnit::Count, Better::Higher, Prominence::Headline, "Flows that arrived"},
          {"completion_mean_s", MetricUnit::Seconds, Better::Lower, Prominence::Headline,
           "Mean time from a flow's start to its arrival"},
          {"completion_max_s", MetricUnit::Seconds, Better::Lower, Prominence::Headline,
           "The longest such time"},
      },
      read_flows};
  return kind;
}

}  // namespace fleetdrill

#include "sim/engine/stock_platform.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

namespace routing = simgrid::kernel::routing;
namespace s4u = simgrid::s4u;

constexpr double no_bound = -1;
constexpr double limitless_bytes_per_s = 1e30;

/// The network model's own type is not in the installed headers, so it is found by name.
simgrid::kernel::resource::Model* find_network_model() {
  const auto& models = s4u::Engine::get_instance()->get_all_models();
  const auto found =
      std::ranges::find_if(models, [](const auto* model) { return model->get_name() == "Network_CM02"; });
  ensure(found != models.end(), "SimGrid has its CM02 network model");
  return *found;
}

}  // namespace

/// SimGrid asks for the route of each new transfer and never caches it, so two hosts serve every flow.
class StockPlatform::Zone final : public routing::NetZoneImpl {
 public:
  explicit Zone(const std::string& name) : NetZoneImpl(name) {}

  void set_next_route(std::vector<simgrid::kernel::resource::StandardLinkImpl*> links) {
    next_route_ = std::move(links);
  }

 private:
  void get_local_route(const routing::NetPoint* /*source*/, const routing::NetPoint* /*destination*/,
                       routing::Route* route, double* /*latency_s*/) override {
    route->link_list_ = next_route_;
  }

  std::vector<simgrid::kernel::resource::StandardLinkImpl*> next_route_;
};

StockPlatform::StockPlatform()
    : world_(new Zone("world")),
      link_store_(new Zone("links")),
      model_(find_network_model()),
      source_(world_->create_host("source", {1.0})),
      destination_(world_->create_host("destination", {1.0})),
      open_link_(world_->create_link("open", {limitless_bytes_per_s})) {
  // A sealed zone takes no more links, and running seals the world. This one stays outside it.
  link_store_->set_network_model(world_->get_network_model());
  world_->seal();
}

void StockPlatform::launch(FlowId flow, std::span<const Hop> path, double bytes, double cap_bytes_per_s) {
  std::vector<simgrid::kernel::resource::StandardLinkImpl*> route;
  route.reserve(path.size());
  for (const Hop& hop : path) {
    route.push_back(link_for(hop)->get_impl());
  }
  if (route.empty()) {
    // SimGrid aborts on an empty route.
    route.push_back(open_link_->get_impl());
  }
  world_->set_next_route(std::move(route));

  // A Comm takes only whole bytes, ignores `set_rate`, and stays capped at the bandwidth it started with.
  // Its action, the newest of the model, has none of these limits.
  s4u::CommPtr comm = s4u::Comm::sendto_async(source_, destination_, 1);
  Action& action = model_->get_started_action_set()->back();
  ensure(flows_.emplace(&action, flow).second, "a new Comm has a new action");
  action.set_cost(bytes);
  action.set_remains(bytes);
  action.set_bound(cap_bytes_per_s < infinity ? cap_bytes_per_s : no_bound);

  transfers_.resize(std::max(transfers_.size(), flow.index() + 1));
  transfers_[flow.index()] = {std::move(comm), &action};
}

void StockPlatform::stop(FlowId flow) {
  transfers_[flow.index()].comm->cancel();
  retire(flow);
}

void StockPlatform::set_bandwidth(LinkId link, double bytes_per_s) {
  if (const auto found = links_.find(link.index()); found != links_.end()) {
    found->second->set_bandwidth(bytes_per_s);
  }
}

bool StockPlatform::carries(FlowId flow) const {
  return flow.index() < transfers_.size() && transfers_[flow.index()].action != nullptr;
}

double StockPlatform::remaining_bytes(FlowId flow) const {
  // `get_remains` would update the action, and asking must change nothing.
  const Action& action = *transfers_[flow.index()].action;
  const double elapsed_s = s4u::Engine::get_clock() - action.get_last_update();
  return std::max(0.0, action.get_remains_no_update() - action.get_last_value() * elapsed_s);
}

double StockPlatform::rate_bytes_per_s(FlowId flow) const {
  return transfers_[flow.index()].action->get_last_value();
}

bool StockPlatform::has_finished_transfers() const { return !model_->get_finished_action_set()->empty(); }

std::vector<FlowId> StockPlatform::take_finished() {
  std::vector<FlowId> finished;
  for (const Action& action : *model_->get_finished_action_set()) {
    if (const auto found = flows_.find(&action); found != flows_.end()) {
      finished.push_back(found->second);
      retire(finished.back());
    }
  }
  return finished;
}

s4u::Link* StockPlatform::link_for(const Hop& hop) {
  s4u::Link*& link = links_[hop.link.index()];
  if (link == nullptr) {
    // Its latency stays zero: with any, SimGrid weights flows by round-trip time and can overload a link.
    link = link_store_->create_link(std::to_string(hop.link.index()), {hop.capacity_bytes_per_s})->seal();
  }
  return link;
}

void StockPlatform::retire(FlowId flow) {
  const double now_s = s4u::Engine::get_clock();
  if (std::exchange(retired_s_, now_s) < now_s) {
    retired_.clear();
  }
  Transfer transfer = std::exchange(transfers_[flow.index()], {});
  flows_.erase(transfer.action);
  retired_.push_back(std::move(transfer.comm));
}

}  // namespace fleetdrill

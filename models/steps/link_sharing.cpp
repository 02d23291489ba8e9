#include "models/steps/link_sharing.hpp"

#include <algorithm>
#include <cmath>

namespace fleetdrill {
namespace {

constexpr int most_rounds = 60;
constexpr double settled_change = 1e-6;
/// Steps within this share of each other count as nearly equal.
constexpr double resonance_band = 0.05;

}  // namespace

double LinkSharing::Use::duty() const {
  const StepTimes& times = *tenant->times;
  return times.step_s() == infinity ? 0
                                    : std::min(1.0, (*tenant->runs_per_step)[group.index()] *
                                                        times.groups().time_s(group) / times.step_s());
}

double LinkSharing::Use::mean_bytes_per_s() const {
  const StepTimes& times = *tenant->times;
  return (*tenant->runs_per_step)[group.index()] * flows * times.groups().flow_bytes(group) / times.step_s();
}

LinkSharing::LinkSharing(Clock& clock, const TrueState& state, const Router& router, Transport& transport)
    : state_(state), transport_(transport), update_(clock, Rank::Settle, [this] { update(); }) {
  state.links_changed().subscribe([this](const std::vector<LinkId>& links, EventId /*cause*/) {
    for (const Tenant& tenant : tenants_) {
      for (const LinkId link : links) {
        tenant.times->groups().touch(link);
      }
    }
    request_update();
  });
  router.legs_moved().subscribe([this](const std::vector<LegId>& /*legs*/) { request_update(); });
  transport.flows_changed().subscribe([this] { request_update(); });
}

void LinkSharing::request_update() {
  if (!tenants_.empty()) {
    update_.request();
  }
}

void LinkSharing::update() {
  for (const auto& [link, shared] : std::exchange(shared_, {})) {
    for (const Use& use : shared.uses) {
      use.table->set_stretch(link, 1);
    }
  }
  std::vector<const Tenant*> stepping;
  for (const Tenant& tenant : tenants_) {
    if (tenant.is_stepping()) {
      stepping.push_back(&tenant);
    }
  }
  const auto refresh_times = [&] {
    std::ranges::for_each(stepping, [](const Tenant* tenant) { tenant->times->refresh(); });
  };
  refresh_times();
  find_shared_links(stepping);
  // Half steps after the first, since jobs that each take what the other leaves would swing for ever.
  for (int round = 0; round < most_rounds && adjust_stretches(round == 0 ? 1 : 0.5) > settled_change;
       ++round) {
    refresh_times();
  }
  reserve_for_jobs();
  for (const auto& [link, shared] : shared_) {
    note_resonance(link, shared);
  }
  for (const Tenant* tenant : stepping) {
    tenant->adopt_times();
  }
}

void LinkSharing::add_network_flow(const std::vector<LinkUse>& links) {
  double alone_bytes_per_s = infinity;
  for (const LinkUse& use : links) {
    alone_bytes_per_s =
        std::min(alone_bytes_per_s, state_.capacities_bytes_per_s()[use.link.index()] / use.coefficient);
  }
  for (const LinkUse& use : links) {
    shared_[use.link].network_flows += use.coefficient;
    shared_[use.link].network_demand_bytes_per_s += use.coefficient * alone_bytes_per_s;
  }
}

void LinkSharing::find_shared_links(const std::vector<const Tenant*>& stepping) {
  if (stepping.empty()) {
    return;
  }
  transport_.for_each_flow([this](const std::vector<LinkUse>& links) { add_network_flow(links); });
  // Only pages that two parties use can hold a shared link. The network's flows count as the party nullptr.
  std::map<std::size_t, std::set<const Tenant*>> parties;
  for (const auto& [link, shared] : shared_) {
    parties[link.index() / LoadTable::links_in_page].insert(nullptr);
  }
  for (const Tenant* tenant : stepping.size() > 1 ? stepping : std::vector<const Tenant*>()) {
    for (const LoadTable& table : tenant->times->groups().tables()) {
      for (const std::size_t page : table.pages_in_use()) {
        parties[page].insert(tenant);
      }
    }
  }
  std::erase_if(parties,
                [](const auto& page) { return page.second.size() == 1 && !page.second.contains(nullptr); });
  for (const Tenant* tenant : stepping) {
    for (LoadTable& table : tenant->times->groups().tables()) {
      for (const auto& [page, users] : parties) {
        table.for_each_load_in_page(page, [&](LinkId link, GroupId group, double flows) {
          shared_[link].uses.push_back({tenant, &table, group, flows});
        });
      }
    }
  }
  std::erase_if(shared_, [this](const auto& entry) {
    const auto& [link, shared] = entry;
    const double capacity = state_.capacities_bytes_per_s()[link.index()];
    return capacity == 0 || capacity == infinity || shared.uses.empty() ||
           (shared.network_flows == 0 && shared.uses.front().tenant == shared.uses.back().tenant);
  });
}

double LinkSharing::adjust_stretches(double step_size) {
  double largest_change = 0;
  for (auto& [link, shared] : shared_) {
    const double capacity = state_.capacities_bytes_per_s()[link.index()];
    for (Use& use : shared.uses) {
      double other_flows = shared.network_flows;
      double other_bytes_per_s = shared.network_demand_bytes_per_s;
      for (const Use& other : shared.uses) {
        other_flows += other.tenant != use.tenant ? other.flows * other.duty() : 0;
        other_bytes_per_s += other.tenant != use.tenant ? other.mean_bytes_per_s() : 0;
      }
      const double by_fair_share = 1 + other_flows / use.table->flows_on(link);
      const double by_what_is_left =
          other_bytes_per_s < capacity ? capacity / (capacity - other_bytes_per_s) : infinity;
      const double change = std::min(by_fair_share, by_what_is_left) - use.stretch;
      largest_change = std::max(largest_change, std::abs(change) / use.stretch);
      use.stretch += step_size * change;
      use.table->set_stretch(link, use.stretch);
    }
  }
  return largest_change;
}

void LinkSharing::reserve_for_jobs() {
  std::map<LinkId, double> reserved_bytes_per_s;
  for (const auto& [link, shared] : shared_) {
    for (const Use& use : shared.uses) {
      if (shared.network_flows > 0) {
        reserved_bytes_per_s[link] += use.mean_bytes_per_s();
      }
    }
  }
  transport_.reserve(std::move(reserved_bytes_per_s));
}

void LinkSharing::note_resonance(LinkId link, const SharedLink& shared) {
  for (const Use& use : shared.uses) {
    const StepTimes& times = *use.tenant->times;
    for (const Use& other : shared.uses) {
      const double flows_together = use.table->flows_on(link) + other.table->flows_on(link);
      const double together_s = times.groups().flow_bytes(use.group) * flows_together /
                                state_.capacities_bytes_per_s()[link.index()];
      if (other.tenant != use.tenant &&
          together_s > (1 + resonance_band) * times.groups().time_s(use.group) &&
          std::abs(other.tenant->times->step_s() / times.step_s() - 1) < resonance_band) {
        resonant_pairs_.insert(std::minmax(use.tenant->name, other.tenant->name));
      }
    }
  }
}

}  // namespace fleetdrill

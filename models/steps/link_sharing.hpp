#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/routing/transport.hpp"
#include "models/steps/step_times.hpp"

namespace fleetdrill {

/// Brings the step times of all jobs in fast mode up to date, once for each instant in which something
/// changed, and divides the links that they share with each other or with flows in the network.
///
/// A job's share of a link is its flows over its own plus the others' flows times their duty cycle, or what
/// the others leave unused if that is more. Duty cycles depend on shares, so this is iterated.
class LinkSharing {
 public:
  struct Tenant {
    std::string name;
    StepTimes* times = nullptr;
    const std::vector<double>* runs_per_step = nullptr;
    std::function<bool()> is_stepping;
    /// Called while it is stepping, once its times are up to date.
    Callback adopt_times;
  };

  LinkSharing(Clock& clock, const TrueState& state, const Router& router, Transport& transport);

  void add(Tenant tenant) { tenants_.push_back(std::move(tenant)); }
  void request_update();

  /// Pairs of jobs that shared a bottleneck with nearly equal steps. They can lock in or out of step, which
  /// duty cycles cannot show.
  [[nodiscard]] const std::set<std::pair<std::string, std::string>>& resonant_pairs() const {
    return resonant_pairs_;
  }

 private:
  /// One group of one job on one link.
  struct Use {
    const Tenant* tenant = nullptr;
    LoadTable* table = nullptr;
    GroupId group;
    double flows = 0;
    double stretch = 1;

    [[nodiscard]] double duty() const;
    [[nodiscard]] double mean_bytes_per_s() const;
  };

  struct SharedLink {
    std::vector<Use> uses;
    /// Flows in the network, and the most that they could take if they had all their links alone.
    double network_flows = 0;
    double network_demand_bytes_per_s = 0;
  };

  void update();
  void find_shared_links(const std::vector<const Tenant*>& stepping);
  void add_network_flow(const std::vector<LinkUse>& links);
  /// Returns the largest change of a stretch, as a share.
  double adjust_stretches(double step_size);
  void reserve_for_jobs();
  void note_resonance(LinkId link, const SharedLink& shared);

  const TrueState& state_;
  Transport& transport_;
  std::vector<Tenant> tenants_;
  std::map<LinkId, SharedLink> shared_;
  std::set<std::pair<std::string, std::string>> resonant_pairs_;
  Deferred update_;
};

}  // namespace fleetdrill

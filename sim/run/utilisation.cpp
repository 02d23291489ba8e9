#include "sim/run/utilisation.hpp"

#include <algorithm>
#include <array>

#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

constexpr int most_links_of_tier = 16;

struct TierLoad {
  double bytes = 0;
  double capacity_bytes = 0;
  double peak = 0;
  LinkId busiest;
};

}  // namespace

UtilisationSeries::UtilisationSeries(const Topology& topology)
    : topology_(topology), link_bytes_(topology.link_count()) {
  for (const WanLink& wan : topology.wan()) {
    follow(link_of(wan.cable, Direction::Up));
    follow(link_of(wan.cable, Direction::Down));
  }
}

void UtilisationSeries::follow(LinkId link) {
  if (!links_.contains(link)) {
    links_[link] = {"link_utilisation", topology_.name_of(link), "share",
                    std::vector<std::optional<double>>(bins_)};
    ++links_followed_[topology_[cable_of(link)].tier];
  }
}

void UtilisationSeries::end_bin(double bin_s) {
  const auto capacity_bytes = [&](LinkId link) {
    return topology_[cable_of(link)].capacity_bytes_per_s * bin_s;
  };
  std::array<TierLoad, tier_count> loads;
  for (std::size_t index = 0; index < link_bytes_.size(); ++index) {
    const LinkId link(index);
    // Corrections that cancel on paper can leave a trace below nothing.
    link_bytes_[index] = std::max(0.0, link_bytes_[index]);
    TierLoad& load = loads.at(static_cast<std::size_t>(topology_[cable_of(link)].tier));
    load.bytes += link_bytes_[index];
    load.capacity_bytes += capacity_bytes(link);
    if (link_bytes_[index] > load.peak * capacity_bytes(link)) {
      load.peak = link_bytes_[index] / capacity_bytes(link);
      load.busiest = link;
    }
  }
  for (std::size_t index = 0; index < tier_count; ++index) {
    const auto tier = static_cast<Tier>(index);
    const TierLoad& load = loads.at(index);
    if (load.capacity_bytes == 0 || load.capacity_bytes == infinity) {
      continue;
    }
    const std::string name(tier_name(tier));
    TierSeries& series = tiers_
                             .try_emplace(tier, TierSeries{{"tier_utilisation_mean", name, "share"},
                                                           {"tier_utilisation_peak", name, "share"}})
                             .first->second;
    series.mean.values.emplace_back(load.bytes / load.capacity_bytes);
    series.peak.values.emplace_back(load.peak);
    series.used = series.used || load.busiest.valid();
    if (load.busiest.valid() && links_followed_[tier] < most_links_of_tier) {
      follow(load.busiest);
    }
  }
  for (auto& [link, series] : links_) {
    series.values.emplace_back(link_bytes_[link.index()] / capacity_bytes(link));
  }
  std::ranges::fill(link_bytes_, 0);
  ++bins_;
}

std::vector<Series> UtilisationSeries::series() const {
  std::vector<Series> all;
  for (const auto& [tier, series] : tiers_) {
    if (series.used) {
      all.insert(all.end(), {series.mean, series.peak});
    }
  }
  for (const auto& [link, series] : links_) {
    all.push_back(series);
  }
  return all;
}

}  // namespace fleetdrill

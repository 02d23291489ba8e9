#pragma once

#include <map>
#include <vector>

#include "models/core/series.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

/// Turns the bytes that links carried into series, as shares of their healthy capacity. Every tier gets its
/// mean and its peak. Single links get a series only from the bin in which they first were their tier's
/// busiest, and only so many of them, to keep the record small.
class UtilisationSeries {
 public:
  explicit UtilisationSeries(const Topology& topology);

  /// By link. Those who carry bytes add them here.
  [[nodiscard]] std::vector<double>& link_bytes() { return link_bytes_; }
  void end_bin(double bin_s);

  /// Tiers that never carried anything are left out.
  [[nodiscard]] std::vector<Series> series() const;

 private:
  struct TierSeries {
    Series mean;
    Series peak;
    bool used = false;
  };

  void follow(LinkId link);

  const Topology& topology_;
  std::vector<double> link_bytes_;
  std::map<Tier, TierSeries> tiers_;
  std::map<LinkId, Series> links_;
  std::map<Tier, int> links_followed_;
  std::size_t bins_ = 0;
};

}  // namespace fleetdrill

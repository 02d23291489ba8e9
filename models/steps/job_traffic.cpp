#include "models/steps/job_traffic.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/core/sorted.hpp"

namespace fleetdrill {
namespace {

/// A run may read this many loads, or make this many surveys if that is more.
constexpr double loads_in_ration = 400'000;
constexpr double surveys_in_ration = 6;
/// This much of the ration is there at the start. The rest comes evenly with time.
constexpr double advance_share = 1.0 / 3;

}  // namespace

JobTraffic::JobTraffic(Clock& clock, NetworkMeter& meter, ClassId traffic_class, const GroupTimes& groups,
                       const std::vector<double>& runs_per_step)
    : clock_(clock),
      meter_(meter),
      traffic_class_(traffic_class),
      groups_(groups),
      runs_per_step_(runs_per_step),
      step_bytes_(meter.gauge_count()),
      flow_bytes_per_s_(runs_per_step.size()),
      next_survey_(clock) {
  for (const WanLink& wan : meter.topology().wan()) {
    wan_pages_.push_back(link_of(wan.cable, Direction::Up).index() / LoadTable::links_in_page);
  }
  sort_unique(wan_pages_);
}

void JobTraffic::flush() {
  const double steps = steps_per_s_ * (clock_.now_s() - std::exchange(flushed_s_, clock_.now_s()));
  std::vector<double>& bytes = meter_.bytes_of(traffic_class_);
  for (std::size_t gauge = 0; gauge < bytes.size(); ++gauge) {
    bytes[gauge] += steps * step_bytes_[gauge];
  }
}

void JobTraffic::set_pace(double steps_per_s) {
  flush();
  steps_per_s_ = steps_per_s;
  if (steps_per_s == 0) {
    return;
  }
  if (std::exchange(wan_stale_, false) && !wan_pages_.empty()) {
    std::ranges::fill(flow_bytes_per_s_, 0);
    std::fill(step_bytes_.begin() + NetworkMeter::first_wan_gauge, step_bytes_.end(), 0);
    for (const LoadTable& table : groups_.tables()) {
      for (const std::size_t page : wan_pages_) {
        read_page(table, page, true);
      }
    }
  }
  survey_if_allowed();
}

void JobTraffic::survey_if_allowed() {
  if (!stale_ || steps_per_s_ == 0) {
    return;
  }
  const double ration = std::max(loads_in_ration, surveys_in_ration * loads_in_survey_);
  const double allowed_s =
      meter_.duration_s() * ((loads_read_ + loads_in_survey_) / ration - advance_share) / (1 - advance_share);
  if (allowed_s > clock_.now_s()) {
    next_survey_.at(allowed_s, Rank::Sample, [this] { survey_if_allowed(); });
    return;
  }
  flush();
  stale_ = false;
  std::ranges::fill(flow_bytes_per_s_, 0);
  std::fill_n(step_bytes_.begin(), NetworkMeter::first_wan_gauge, 0);
  loads_in_survey_ = 0;
  for (const LoadTable& table : groups_.tables()) {
    for (const std::size_t page : table.pages_in_use()) {
      loads_in_survey_ += read_page(table, page, false);
    }
  }
  loads_read_ += loads_in_survey_;
}

double JobTraffic::read_page(const LoadTable& table, std::size_t page, bool wan) {
  std::array<double, LoadTable::links_in_page> rates_bytes_per_s{};
  double loads = 0;
  table.for_each_load_in_page(page, [&](LinkId link, GroupId group, double flows) {
    const std::size_t gauge = meter_.gauge_of(link);
    if ((gauge >= NetworkMeter::first_wan_gauge) != wan) {
      return;
    }
    double& flow_bytes_per_s = flow_bytes_per_s_[group.index()];
    if (flow_bytes_per_s == 0) {
      flow_bytes_per_s = groups_.flow_bytes(group) / groups_.sending_s(group);
    }
    step_bytes_[gauge] += runs_per_step_[group.index()] * flows * groups_.flow_bytes(group);
    double& peak = meter_.peaks_bytes_per_s()[link.index()];
    peak = std::max(peak,
                    rates_bytes_per_s[link.index() % LoadTable::links_in_page] += flows * flow_bytes_per_s);
    ++loads;
  });
  return loads;
}

}  // namespace fleetdrill

#include "models/qos/network_meter.hpp"

#include <algorithm>
#include <array>

namespace fleetdrill {
namespace {

/// For links that limit nothing, and so have no utilisation.
constexpr std::size_t unlimited_gauge = NetworkMeter::first_wan_gauge - 1;

constexpr std::size_t tier_gauge(Tier tier, Direction direction) {
  return 2 * static_cast<std::size_t>(tier) + static_cast<std::size_t>(direction);
}

const MetricSpecs& tier_metrics() {
  static const MetricSpecs specs = {
      {"utilisation_mean", MetricUnit::Share, Better::Neither, Prominence::Detail,
       "Bytes on all the tier's links, in both directions, over what they could carry in the run if healthy"},
      {"utilisation_peak", MetricUnit::Share, Better::Neither, Prominence::Detail,
       "The highest rate on any one of its links at any moment, over that link's healthy capacity"},
  };
  return specs;
}

const MetricSpecs& wan_metrics() {
  static const MetricSpecs specs = {
      {"utilisation_mean", MetricUnit::Share, Better::Neither, Prominence::Detail,
       "Bytes in the link's busier direction, over what that could carry in the run if healthy"},
      {"utilisation_peak", MetricUnit::Share, Better::Neither, Prominence::Detail,
       "The highest rate in either direction at any moment, over its healthy capacity"},
  };
  return specs;
}

const MetricSpecs& class_metrics() {
  static const MetricSpecs specs = {
      {"throughput_gb_per_s", MetricUnit::GigabytesPerSecond, Better::Neither, Prominence::Detail,
       "Bytes that the class sent into a fabric or the WAN, over the run's duration. NVLink is not counted"},
  };
  return specs;
}

const MetricSpecs& queueing_metrics() {
  static const MetricSpecs specs = {
      {"queueing_mean_s", MetricUnit::Seconds, Better::Lower, Prominence::Headline,
       "The mean wait in queues from sender to receiver"},
      {"queueing_max_s", MetricUnit::Seconds, Better::Lower, Prominence::Detail, "The longest such wait"},
  };
  return specs;
}

std::string tier_prefix(std::string_view tier) { return "network.tier." + std::string(tier); }
std::string wan_prefix(const std::string& link) { return "network.wan." + link; }
std::string class_prefix(const std::string& name) { return "network.class." + name; }

}  // namespace

std::vector<MetricFamily> network_metrics(const Topology& topology, const ClassNames& classes,
                                          const QueueingSpec& queueing) {
  std::array<bool, tier_count> limits{};
  for (const Cable& cable : topology.cables()) {
    limits.at(static_cast<std::size_t>(cable.tier)) |= cable.capacity_bytes_per_s < infinity;
  }
  std::vector<MetricFamily> families;
  for (std::size_t tier = 0; tier < tier_count; ++tier) {
    if (limits.at(tier)) {
      families.push_back({tier_prefix(tier_name(static_cast<Tier>(tier))), &tier_metrics()});
    }
  }
  for (const WanLink& wan : topology.wan()) {
    families.push_back({wan_prefix(wan.name), &wan_metrics()});
  }
  for (std::size_t id = 0; id < classes.size(); ++id) {
    families.push_back({class_prefix(classes[id]), &class_metrics()});
    if (queueing.latency_sensitive.contains(ClassId(id))) {
      families.push_back({class_prefix(classes[id]), &queueing_metrics()});
    }
  }
  return families;
}

std::vector<std::pair<std::string_view, MetricFamily>> network_metric_patterns() {
  return {{"Of each tier of links", {tier_prefix("TIER"), &tier_metrics()}},
          {"Of each WAN link", {wan_prefix("LINK"), &wan_metrics()}},
          {"Of each traffic class", {class_prefix("CLASS"), &class_metrics()}},
          {"Of each latency-sensitive class", {class_prefix("CLASS"), &queueing_metrics()}}};
}

NetworkMeter::NetworkMeter(const Topology& topology, const ClassNames& classes, const QueueingSpec& queueing,
                           double duration_s)
    : topology_(topology),
      class_names_(classes),
      queueing_(queueing),
      duration_s_(duration_s),
      classes_(classes.size(), {.bytes = std::vector<double>(gauge_count())}),
      peaks_bytes_per_s_(topology.link_count()) {
  gauges_.reserve(topology.link_count());
  for (const Cable& cable : topology.cables()) {
    for (const Direction direction : {Direction::Up, Direction::Down}) {
      gauges_.push_back(static_cast<std::uint32_t>(
          cable.capacity_bytes_per_s < infinity ? tier_gauge(cable.tier, direction) : unlimited_gauge));
    }
  }
  auto next = static_cast<std::uint32_t>(first_wan_gauge);
  for (const WanLink& wan : topology.wan()) {
    gauges_[link_of(wan.cable, Direction::Up).index()] = next++;
    gauges_[link_of(wan.cable, Direction::Down).index()] = next++;
  }
}

void NetworkMeter::add_wait(ClassId traffic_class, double wait_s) {
  ClassTotals& totals = classes_[traffic_class.index()];
  ++totals.waits;
  totals.total_wait_s += wait_s;
  totals.longest_wait_s = std::max(totals.longest_wait_s, wait_s);
}

std::vector<NetworkMeter::Reading> NetworkMeter::readings() const {
  std::vector<Reading> readings(gauge_count());
  for (std::size_t link = 0; link < gauges_.size(); ++link) {
    const double capacity = topology_[cable_of(LinkId(link))].capacity_bytes_per_s;
    Reading& reading = readings[gauges_[link]];
    reading.capacity_bytes += capacity * duration_s_;
    // A full link's load is a sum, which rounding can put just above its capacity.
    reading.peak = std::max(reading.peak, std::min(1.0, peaks_bytes_per_s_[link] / capacity));
  }
  for (const ClassTotals& totals : classes_) {
    for (std::size_t gauge = 0; gauge < readings.size(); ++gauge) {
      readings[gauge].bytes += totals.bytes[gauge];
    }
  }
  return readings;
}

void NetworkMeter::write(Metrics& metrics) const {
  const auto write_reading = [&](const std::string& prefix, const MetricSpecs& specs,
                                 const Reading& reading) {
    MetricWriter writer(metrics, prefix, specs);
    writer.set("utilisation_mean", mean_of(reading.bytes, reading.capacity_bytes));
    writer.set("utilisation_peak", reading.peak);
  };
  const std::vector<Reading> gauges = readings();
  std::array<Reading, tier_count> tiers;
  for (std::size_t gauge = 0; gauge < gauges.size(); ++gauge) {
    if (gauge != unlimited_gauge) {
      Reading& tier = tiers.at(gauge < first_wan_gauge ? gauge / 2 : static_cast<std::size_t>(Tier::Wan));
      tier = {tier.capacity_bytes + gauges[gauge].capacity_bytes, tier.bytes + gauges[gauge].bytes,
              std::max(tier.peak, gauges[gauge].peak)};
    }
  }
  for (std::size_t tier = 0; tier < tier_count; ++tier) {
    if (tiers.at(tier).capacity_bytes > 0) {
      write_reading(tier_prefix(tier_name(static_cast<Tier>(tier))), tier_metrics(), tiers.at(tier));
    }
  }
  for (const WanLink& wan : topology_.wan()) {
    const Reading& up = gauges[gauge_of(link_of(wan.cable, Direction::Up))];
    const Reading& down = gauges[gauge_of(link_of(wan.cable, Direction::Down))];
    write_reading(wan_prefix(wan.name), wan_metrics(),
                  {up.capacity_bytes, std::max(up.bytes, down.bytes), std::max(up.peak, down.peak)});
  }
  write_classes(metrics);
}

void NetworkMeter::write_classes(Metrics& metrics) const {
  for (std::size_t id = 0; id < classes_.size(); ++id) {
    const ClassTotals& totals = classes_[id];
    const std::string prefix = class_prefix(class_names_[id]);
    const double sent_bytes = totals.bytes[tier_gauge(Tier::Nic, Direction::Up)] + totals.gateway_bytes;
    MetricWriter(metrics, prefix, class_metrics()).set("throughput_gb_per_s", sent_bytes / 1e9 / duration_s_);
    if (queueing_.latency_sensitive.contains(ClassId(id))) {
      MetricWriter writer(metrics, prefix, queueing_metrics());
      writer.set("queueing_mean_s", mean_of(totals.total_wait_s, totals.waits));
      writer.set("queueing_max_s", totals.waits > 0 ? std::optional(totals.longest_wait_s) : std::nullopt);
    }
  }
}

}  // namespace fleetdrill

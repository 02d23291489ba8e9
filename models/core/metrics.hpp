#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

enum class MetricUnit : std::uint8_t {
  Count,
  Seconds,
  Share,
  GigabytesPerSecond,
  Money,
  Watts,
  KilowattHours,
  GpuHours
};
/// As records spell them, in the same order.
constexpr std::array<std::string_view, 8> metric_unit_names = {"count", "s", "share", "GB/s",
                                                               "money", "W", "kWh",   "GPU-h"};
constexpr std::string_view metric_unit_name(MetricUnit unit) {
  return metric_unit_names.at(static_cast<std::size_t>(unit));
}

enum class Better : std::uint8_t { Higher, Lower, Neither };

/// How prominently a metric is shown. Output for programs always has all of them.
enum class Prominence : std::uint8_t {
  Detail,
  /// One of the few that tables for people show.
  Headline,
  /// An entry of a job's ledger: together they sum to the job's time.
  Ledger,
};

/// The one declaration of a metric. Its full name is its owner's, a dot, and `name`.
struct MetricSpec {
  std::string_view name;
  MetricUnit unit = MetricUnit::Count;
  Better better = Better::Neither;
  Prominence prominence = Prominence::Detail;
  std::string_view help;
};

using MetricSpecs = std::vector<MetricSpec>;

/// Metrics whose names are this prefix, a dot and a spec's name.
struct MetricFamily {
  std::string prefix;
  const MetricSpecs* specs = nullptr;
};

/// By full name. No value means that there was nothing to measure.
using Metrics = std::map<std::string, std::optional<double>>;

/// Fills in one owner's metrics. Every declared metric appears, and no other can.
class MetricWriter {
 public:
  MetricWriter(Metrics& metrics, std::string owner, const MetricSpecs& specs);

  void set(std::string_view name, std::optional<double> value);

 private:
  Metrics& metrics_;
  std::string owner_;
};

/// `total / count`, or no value if there is nothing to average.
inline std::optional<double> mean_of(double total, double count) {
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

/// Whether the time of a ledger's entry, such as "redone", is lost. That of GPUs which nobody asked for is
/// not.
constexpr bool is_lost_time(std::string_view entry) { return entry != "productive" && entry != "idle"; }

}  // namespace fleetdrill

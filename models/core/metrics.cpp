#include "models/core/metrics.hpp"

#include <cmath>
#include <utility>

#include "models/core/errors.hpp"

namespace fleetdrill {

MetricWriter::MetricWriter(Metrics& metrics, std::string owner, const MetricSpecs& specs)
    : metrics_(metrics), owner_(std::move(owner)) {
  for (const MetricSpec& spec : specs) {
    metrics_[owner_ + "." + std::string(spec.name)] = std::nullopt;
  }
}

void MetricWriter::set(std::string_view name, std::optional<double> value) {
  const auto declared = metrics_.find(owner_ + "." + std::string(name));
  ensure(declared != metrics_.end(), "every metric is declared");
  ensure(!value || std::isfinite(*value), declared->first + " is a finite number");
  declared->second = value;
}

}  // namespace fleetdrill

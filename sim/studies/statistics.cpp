#include "sim/studies/statistics.hpp"

#include <cmath>

#include <boost/math/distributions/students_t.hpp>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

double student_quantile(double degrees_of_freedom, double probability) {
  // By default Boost works in long double, whose width differs between processors.
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, InDoubles>(degrees_of_freedom), probability);
}

}  // namespace

std::optional<double> Estimate::low() const {
  return mean && margin ? std::optional(*mean - *margin) : std::nullopt;
}

std::optional<double> Estimate::high() const {
  return mean && margin ? std::optional(*mean + *margin) : std::nullopt;
}

bool Estimate::excludes_zero() const { return mean && margin && std::abs(*mean) > *margin; }

Estimate estimate_mean(const Samples& samples, double confidence) {
  std::vector<double> values;
  for (const std::optional<double>& sample : samples) {
    if (sample) {
      values.push_back(*sample);
    }
  }
  if (values.empty()) {
    return {};
  }
  // Summing distances from the first value keeps the mean of identical values exact.
  const auto count = static_cast<double>(values.size());
  double distances = 0;
  for (const double value : values) {
    distances += value - values.front();
  }
  const double mean = values.front() + distances / count;
  Estimate estimate{.count = values.size(), .mean = mean};
  if (values.size() > 1) {
    double squares = 0;
    for (const double value : values) {
      squares += (value - mean) * (value - mean);
    }
    estimate.margin =
        student_quantile(count - 1, (1 + confidence) / 2) * std::sqrt(squares / (count - 1) / count);
  }
  return estimate;
}

Samples paired_differences(const Samples& policy, const Samples& baseline) {
  ensure(policy.size() == baseline.size(), "paired samples come from the same seeds");
  Samples differences(policy.size());
  for (std::size_t index = 0; index < policy.size(); ++index) {
    const std::optional<double>& ours = policy[index];
    const std::optional<double>& theirs = baseline[index];
    if (ours && theirs) {
      differences[index] = *ours - *theirs;
    }
  }
  return differences;
}

}  // namespace fleetdrill

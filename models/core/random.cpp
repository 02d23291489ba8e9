#include "models/core/random.hpp"

#include <cmath>
#include <numbers>

#include <boost/math/special_functions/erf.hpp>

#include "models/core/units.hpp"

namespace fleetdrill {

RandomStream RandomStream::fork(std::string_view name) const {
  std::uint64_t hash = key_;
  for (const char letter : name) {
    hash = mix(hash ^ static_cast<unsigned char>(letter));
  }
  return RandomStream(hash);
}

double RandomStream::exponential(std::uint64_t index, double mean) const {
  return -mean * std::log(uniform(index));
}

double RandomStream::lognormal(std::uint64_t index, double median, double sigma) const {
  const double normal = std::numbers::sqrt2 * boost::math::erfc_inv(2 * uniform(index));
  return median * std::exp(sigma * normal);
}

double RandomStream::trials_to_success(std::uint64_t index, double chance) const {
  if (chance <= 0) {
    return infinity;
  }
  return chance >= 1 ? 1 : 1 + std::floor(std::log(uniform(index)) / std::log1p(-chance));
}

}  // namespace fleetdrill

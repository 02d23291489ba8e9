#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "models/core/random.hpp"

namespace fleetdrill {

/// A Poisson process of rate 1 from 0 on. Each bucket of its axis has draws of its own, so any stretch can be
/// read without reading what came before, and nothing is stored.
class UnitPoisson {
 public:
  explicit UnitPoisson(RandomStream stream) : stream_(stream) {}

  /// Calls `visit(position, stream)` for each arrival after `from`, up to and including `to`. The stream is
  /// that arrival's own.
  template <typename Visit>
  void for_each(double from, double to, Visit visit) const {
    scan(from, to, [&](double position, RandomStream own) {
      visit(position, own);
      return true;
    });
  }

  [[nodiscard]] double next_after(double from) const {
    double next = from;
    scan(from, from + longest_gap, [&](double position, RandomStream /*own*/) {
      next = position;
      return false;
    });
    return next;
  }

  /// Over a long stretch it gives the mean, from which a count would differ by a few percent at most.
  [[nodiscard]] double count(double from, double to) const {
    constexpr double longest_counted = 1024;
    if (to - from > longest_counted) {
      return std::floor(to) - std::floor(from);
    }
    double count = 0;
    for_each(from, to, [&](double /*position*/, RandomStream /*own*/) { ++count; });
    return count;
  }

 private:
  static constexpr double bucket_width = 2;
  /// No gap is ever this long.
  static constexpr double longest_gap = 1000;

  /// Until `visit` returns false.
  template <typename Visit>
  void scan(double from, double to, Visit visit) const {
    for (auto bucket = static_cast<std::uint64_t>(std::max(0.0, from) / bucket_width);
         static_cast<double>(bucket) * bucket_width < to; ++bucket) {
      const RandomStream draws = stream_.fork(bucket);
      double offset = draws.exponential(0, 1);
      for (std::uint64_t next = 1; offset < bucket_width; offset += draws.exponential(next++, 1)) {
        const double position = static_cast<double>(bucket) * bucket_width + offset;
        if (position > to || (position > from && !visit(position, draws.fork(next)))) {
          return;
        }
      }
    }
  }

  RandomStream stream_;
};

}  // namespace fleetdrill

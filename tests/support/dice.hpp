#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "models/core/random.hpp"

namespace fleetdrill {

/// Successive draws for one case of a property test. Draw once in a statement, or within braces: the order
/// in which a call's arguments are evaluated differs between compilers.
class CaseDice {
 public:
  /// Takes its seed from RapidCheck, so it must be made inside a property.
  CaseDice();

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(stream_.below(next_++, high - low + 1)); }
  double uniform(double low, double high) { return low + (high - low) * stream_.uniform(next_++); }
  bool chance(double share) { return uniform(0, 1) < share; }

  template <typename Item>
  Item one_of(const std::vector<Item>& items) {
    return items[stream_.below(next_++, items.size())];
  }
  template <typename Item>
  Item one_of(std::initializer_list<Item> items) {
    return one_of(std::vector<Item>(items));
  }

 private:
  RandomStream stream_;
  std::uint64_t next_ = 0;
};

}  // namespace fleetdrill

#include "models/hardware/xid.hpp"

#include <algorithm>
#include <array>

namespace fleetdrill {

// The groups follow NVIDIA's Xid catalogue.

bool is_fatal_xid(int xid) {
  constexpr std::array harmless = {43, 45, 63, 92, 154};
  return std::ranges::find(harmless, xid) == harmless.end();
}

Remedy remedy_for_xid(int xid) {
  constexpr int failed_row_remap = 64;
  constexpr std::array cleared_by_reset = {13, 31, 48, 62, 94, 95, 109, 119, 120, 140};
  if (xid == failed_row_remap) {
    return Remedy::Replace;
  }
  return std::ranges::find(cleared_by_reset, xid) != cleared_by_reset.end() ? Remedy::Reset : Remedy::Reboot;
}

}  // namespace fleetdrill

#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace fleetdrill {

/// An index into one table. The tag keeps a node's number from being used as a GPU's.
template <typename Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}

  [[nodiscard]] constexpr std::size_t index() const { return index_; }
  /// False for a default-constructed id, which names nothing.
  [[nodiscard]] constexpr bool valid() const { return index_ != none; }

  constexpr auto operator<=>(const Id&) const = default;

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t index_ = none;
};

using ClusterId = Id<struct ClusterTag>;
using NodeId = Id<struct NodeTag>;
using GpuId = Id<struct GpuTag>;
using SwitchId = Id<struct SwitchTag>;
using CableId = Id<struct CableTag>;
/// One direction of a cable.
using LinkId = Id<struct LinkTag>;
using ConduitId = Id<struct ConduitTag>;
using ClassId = Id<struct ClassTag>;
using JobId = Id<struct JobTag>;
using EventId = Id<struct EventTag>;

}  // namespace fleetdrill

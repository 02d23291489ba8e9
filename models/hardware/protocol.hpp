#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fleetdrill {

/// How a receiver learns that data has arrived. `Ll` and `Ll128` send flags among the data, which is quick
/// but takes room. `Simple` waits for a memory fence after each chunk.
enum class Protocol : std::uint8_t { Ll, Ll128, Simple };

inline constexpr std::array protocols = {Protocol::Ll, Protocol::Ll128, Protocol::Simple};

/// As scenarios and profiles spell it.
constexpr std::string_view protocol_name(Protocol protocol) {
  constexpr std::array names = {"ll", "ll128", "simple"};
  return names.at(static_cast<std::size_t>(protocol));
}

/// Bytes sent for each byte of data: a flag takes 4 bytes of every 8, or 8 of every 128.
constexpr double wire_factor(Protocol protocol) {
  constexpr std::array factors = {2.0, 128.0 / 120, 1.0};
  return factors.at(static_cast<std::size_t>(protocol));
}

}  // namespace fleetdrill

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fleetdrill {

/// What an approved profile fixes. A drift's `Impairment::which` is one of these.
enum class ProfileSetting : std::uint8_t { Driver, Firmware, Fabric, Monitoring, GpuSettings };

inline constexpr std::array<std::string_view, 5> profile_setting_names = {"driver", "firmware", "fabric",
                                                                          "monitoring", "gpu_settings"};

template <typename Item>
using BySetting = std::array<Item, profile_setting_names.size()>;

constexpr std::size_t index_of(ProfileSetting setting) { return static_cast<std::size_t>(setting); }
constexpr std::string_view setting_name(ProfileSetting setting) {
  return profile_setting_names.at(index_of(setting));
}

}  // namespace fleetdrill

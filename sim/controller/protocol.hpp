#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/fields.hpp"

namespace fleetdrill {

/// It rises when a controller written for the last one could break. New keys in messages do not count.
inline constexpr int controller_protocol_version = 1;

enum class ControllerCommand : std::uint8_t { Act, Route, Timer, Sample, Nodes, Jobs, Cables, Routes };

/// What an operator hears of. That a job hangs or is corrupt is the truth, and so is not among them.
inline constexpr std::array<std::string_view, 17> controller_notices = {
    "running",         "restarting",    "died",       "stopped",      "drained",        "replicas_dropped",
    "replicas_joined", "checkpointed",  "cordon",     "uncordon",     "cordon_refused", "drain_link",
    "undrain_link",    "drain_refused", "avoid_link", "restore_link", "route_refused"};

/// Among a controller's `signals`, the one that is no sensor: the rates of cables and routes.
inline constexpr std::string_view traffic_signal = "traffic";

const Section& controller_reply_section();
/// With the keys that only the reply to `hello` has.
const Section& controller_greeting_section();

std::pair<ControllerCommand, Fields> read_controller_command(const Input& command);

/// A watch's, a timer's or a decision's. It goes into metrics' names and onto the timeline.
const std::string& read_controller_name(const Input& name);

/// For entries in any order, which `Value::set` would take quadratic time over.
Value map_of_entries(std::vector<std::pair<std::string, Value>> entries);

}  // namespace fleetdrill

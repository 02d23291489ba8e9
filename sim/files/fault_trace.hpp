#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "injectors/trace_record.hpp"

namespace fleetdrill {

/// An operator's outages in order of their start, from InfiniteHBD's JSON or from CSV, told apart by content.
/// docs/commands.md describes both. Throws InputError.
std::vector<TraceRecord> read_fault_trace(const std::filesystem::path& path);

/// The same for text that is in memory; `source` names it in messages.
std::vector<TraceRecord> parse_fault_trace(std::string_view text, const std::string& source);

}  // namespace fleetdrill

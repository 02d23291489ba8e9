#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "injectors/trace_record.hpp"

namespace fleetdrill {

// The two forms behind `parse_fault_trace`, which checks and orders what they give.

std::vector<TraceRecord> parse_json_trace(std::string_view text, const std::string& source);
std::vector<TraceRecord> parse_csv_trace(std::string_view text, const std::string& source);

}  // namespace fleetdrill

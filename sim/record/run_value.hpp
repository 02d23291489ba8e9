#pragma once

#include <cstdint>

#include "models/core/value.hpp"
#include "sim/record/run_result.hpp"

namespace fleetdrill {

// A run has this one written form: in a record, in `--json`, and on its way back from a child process.

Value tables_to_value(const std::vector<ResultTable>& tables);

/// `seed`, `metrics`, `notes`, `bottlenecks` and `tables`.
Value run_summary_to_value(std::uint64_t seed, const RunResult& result);

/// The same, with `timeline`, `series` and `history` if the run kept them.
Value run_to_value(std::uint64_t seed, const RunResult& result);

/// Throws InputError if the value is damaged.
RunResult run_from_value(const Value& run);

}  // namespace fleetdrill

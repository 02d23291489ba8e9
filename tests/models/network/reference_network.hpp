#pragma once

#include <map>
#include <vector>

#include "tests/support/network_script.hpp"

namespace fleetdrill {

// The textbook algorithms, from scratch at every change. They share no code with the product.

using FlowsByNumber = std::map<std::size_t, FlowSpec>;

std::map<std::size_t, double> reference_rates(const FlowsByNumber& flows,
                                              const std::vector<double>& capacities_bytes_per_s);

/// The outcomes that `play` should give.
std::vector<double> reference_outcomes(const NetworkScript& script);

}  // namespace fleetdrill

#pragma once

#include <memory>
#include <vector>

#include "models/qos/qos.hpp"

namespace fleetdrill {

std::vector<const Section*> qos_sections();

/// Reads a policy's `qos`, and warns of each class that a domain does not keep apart. Null for an empty
/// object, under which all flows share one queue.
std::shared_ptr<const Qos> read_qos(const Input& input, const Topology& topology, const ClassNames& classes);

}  // namespace fleetdrill

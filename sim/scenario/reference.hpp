#pragma once

#include <string>

namespace fleetdrill {

/// The Markdown page of all scenario keys and metrics, made from their declarations.
std::string reference_page();

}  // namespace fleetdrill

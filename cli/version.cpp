#include "cli/version.hpp"

namespace fleetdrill {

std::string_view program_version() { return FLEETDRILL_VERSION; }

}  // namespace fleetdrill

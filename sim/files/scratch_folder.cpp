#include "sim/files/scratch_folder.hpp"

#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/descriptor.hpp"

namespace fleetdrill {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
  std::string name = fs::absolute(parent / "fleetdrill-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    const std::string why = system_complaint();
    throw EnvironmentError(fmt::format("cannot make a folder in {}: {}", parent.string(), why));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace fleetdrill

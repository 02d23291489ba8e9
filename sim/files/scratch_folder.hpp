#pragma once

#include <filesystem>

namespace fleetdrill {

/// A new folder under the system's temporary one. It is removed again with all that is in it.
class ScratchFolder {
 public:
  /// Throws EnvironmentError.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace fleetdrill

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

/// A new, empty folder that is removed again, with all that is in it.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// `name` may have folders in it, which are made. Returns the file's whole path.
  std::filesystem::path write(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// The names in one of its folders, hidden ones too, sorted.
  [[nodiscard]] std::vector<std::string> list(const std::string& folder = ".") const;

 private:
  std::filesystem::path path_;
};

}  // namespace fleetdrill

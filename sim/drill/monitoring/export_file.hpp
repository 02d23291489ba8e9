#pragma once

#include <filesystem>

#include "sim/drill/monitoring/telemetry_archive.hpp"
#include "sim/files/descriptor.hpp"

namespace fleetdrill {

/// The file of `--export`. A child process writes it, and it gets its name only once it is whole.
class ExportFile {
 public:
  /// Throws InputError if it would replace a file that is no export, and EnvironmentError if it cannot be
  /// written.
  explicit ExportFile(std::filesystem::path path);
  ExportFile(const ExportFile&) = delete;
  ExportFile& operator=(const ExportFile&) = delete;
  ~ExportFile();

  void write(const TelemetryArchive& archive) const;
  void publish() const;

 private:
  std::filesystem::path path_;
  /// Empty for a pipe or a device, which is written directly.
  std::filesystem::path draft_;
  Descriptor file_;
};

}  // namespace fleetdrill

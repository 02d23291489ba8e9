#include "sim/drill/monitoring/export_file.hpp"

#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "models/core/errors.hpp"
#include "sim/files/output_file.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

bool is_other_work(const fs::path& file) {
  const Descriptor present(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start;
  return present.valid() && read_some(present.number(), start) != 0 && !start.starts_with("# HELP ") &&
         !start.starts_with("# EOF");
}

}  // namespace

ExportFile::ExportFile(fs::path path) : path_(std::move(path)) {
  constexpr mode_t read_and_write = 0666;
  std::error_code ignored;
  if (!fs::is_other(path_, ignored)) {
    if (is_other_work(path_)) {
      throw InputError(
          fmt::format("--export: {} exists and is not an export, so it is not overwritten", path_.string()));
    }
    path_ = fs::is_symlink(path_, ignored) ? fs::weakly_canonical(path_) : path_;
    prepare_output_folder(path_.has_parent_path() ? path_.parent_path() : ".");
    draft_ = path_.parent_path() / fmt::format(".fleetdrill-{}-export.tmp", getpid());
  }
  file_ = Descriptor(draft_.empty()
                         ? open(path_.c_str(), O_WRONLY | O_CLOEXEC)
                         : open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, read_and_write));
  if (!file_.valid()) {
    refuse_to_write(path_);
  }
}

ExportFile::~ExportFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void ExportFile::write(const TelemetryArchive& archive) const {
  archive.write_openmetrics([this](std::string_view piece) {
    if (!write_all(file_.number(), piece)) {
      refuse_to_write(path_);
    }
  });
}

void ExportFile::publish() const {
  if (!draft_.empty() && (fsync(file_.number()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0)) {
    refuse_to_write(path_);
  }
}

}  // namespace fleetdrill

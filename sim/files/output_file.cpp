#include "sim/files/output_file.hpp"

#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "models/core/errors.hpp"
#include "sim/files/descriptor.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

/// Puts off Ctrl-C and its kin, so that they cannot leave a draft behind.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      sigaddset(&held, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A hidden file that is removed again unless it is published.
class Draft {
 public:
  /// Messages name `purpose`, which the user knows, and not the draft.
  Draft(const fs::path& folder, fs::path purpose) : purpose_(std::move(purpose)) {
    constexpr mode_t read_and_write = 0666;
    for (int attempt = 0; !file_.valid(); ++attempt) {
      path_ = folder / fmt::format(".fleetdrill-{}-{}.tmp", getpid(), attempt);
      file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, read_and_write));
      if (!file_.valid() && errno != EEXIST) {
        refuse_to_write(purpose_);
      }
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void write(std::string_view content) const {
    if (!write_all(file_.number(), content)) {
      refuse_to_write(purpose_);
    }
  }

  void publish() const {
    if (fsync(file_.number()) != 0 || rename(path_.c_str(), purpose_.c_str()) != 0) {
      refuse_to_write(purpose_);
    }
  }

 private:
  SignalsHeld signals_;
  fs::path purpose_;
  fs::path path_;
  Descriptor file_;
};

}  // namespace

void write_file_atomically(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {
    // Renaming would replace a pipe or a device, such as /dev/null, instead of writing to it.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream.valid() || !write_all(stream.number(), content)) {
      refuse_to_write(path);
    }
    return;
  }
  const fs::path linked = fs::is_symlink(path, ignored) ? fs::canonical(path, ignored) : fs::path();
  const fs::path& target = linked.empty() ? path : linked;
  const Draft draft(target.parent_path(), target);
  draft.write(content);
  draft.publish();
}

void prepare_output_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw EnvironmentError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
  Draft(folder, folder).write("\n");
}

void refuse_to_write(const fs::path& path) {
  const std::string why = system_complaint();
  throw EnvironmentError(fmt::format("cannot write {}: {}", path.string(), why));
}

}  // namespace fleetdrill

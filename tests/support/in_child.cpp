#include "tests/support/in_child.hpp"

#include <cstdio>
#include <cstring>
#include <string_view>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

/// Unlike a pipe it never fills, so the parent can simply wait for the child.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("child", 0)) { ensure(descriptor_ >= 0, "a memory file opens"); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  template <typename Container>
  void write_all(const Container& items) const {
    const std::size_t bytes = items.size() * sizeof(typename Container::value_type);
    ensure(write(descriptor_, items.data(), bytes) == static_cast<ssize_t>(bytes),
           "the child's write is whole");
  }

  template <typename Container>
  [[nodiscard]] Container read_all() const {
    const off_t bytes = lseek(descriptor_, 0, SEEK_END);
    Container items(bytes / sizeof(typename Container::value_type), {});
    ensure(pread(descriptor_, items.data(), bytes, 0) == bytes, "the parent's read is whole");
    return items;
  }

 private:
  int descriptor_;
};

void report(const std::function<std::vector<double>()>& work, const MemoryFile& values,
            const MemoryFile& failure) {
  try {
    values.write_all(work());
  } catch (const InputError& error) {
    failure.write_all(fmt::format("InputError: {}", error.what()));
  } catch (const std::exception& error) {
    failure.write_all(fmt::format("exception: {}", error.what()));
  }
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

ChildResult in_child(const std::function<std::vector<double>()>& work) {
  const MemoryFile values;
  const MemoryFile failure;
  const MemoryFile output;
  std::fflush(nullptr);
  const pid_t child = fork();
  ensure(child >= 0, "the process forks");
  if (child == 0) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    report(work, values, failure);
    std::fflush(nullptr);
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  ensure(wait4(child, &status, 0, &usage) == child, "the child is reaped");
  ChildResult result{.values = values.read_all<std::vector<double>>(),
                     .failure = failure.read_all<std::string>(),
                     .output = output.read_all<std::string>(),
                     .cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime)};
  if (status != 0) {
    result.failure = fmt::format("the child died with wait status {}: {}", status, result.output);
  }
  return result;
}

}  // namespace fleetdrill

#include "sim/studies/outside_program.hpp"

#include <cerrno>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/files/spawn.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

std::string written_to(const Descriptor& file) {
  std::string text;
  lseek(file.number(), 0, SEEK_SET);
  while (read_some(file.number(), text) > 0) {
  }
  return text;
}

}  // namespace

OutsideReply call_outside_program(std::vector<std::string> words,
                                  const std::vector<std::string_view>& withheld) {
  // Files in memory, unlike pipes, never fill up and so need no reader meanwhile.
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor err(memfd_create("err", MFD_CLOEXEC));
  const pid_t process = spawn_program(std::move(words), {.out = &out, .err = &err, .withheld = withheld});
  int status = -1;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return {.succeeded = status == 0, .out = written_to(out), .err = written_to(err)};
}

std::string last_words(std::string_view complaints) {
  constexpr std::size_t most_lines = 3;
  std::vector<std::string_view> lines;
  while (!complaints.empty() && lines.size() < most_lines) {
    const std::size_t line_end = complaints.rfind('\n');
    const std::size_t start = line_end == std::string_view::npos ? 0 : line_end + 1;
    if (const std::string_view line = trim_blanks(complaints.substr(start));
        !line.empty() && (lines.empty() || line != lines.front())) {
      lines.insert(lines.begin(), line);
    }
    complaints = complaints.substr(0, start > 0 ? start - 1 : 0);
  }
  return lines.empty() ? "it said nothing" : fmt::format("{}", fmt::join(lines, "; "));
}

}  // namespace fleetdrill

#include "sim/files/descriptor.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <unistd.h>

namespace fleetdrill {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor replaced(std::exchange(number_, std::exchange(other.number_, -1)));
  return *this;
}

Descriptor::~Descriptor() {
  if (valid()) {
    close(number_);
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::ptrdiff_t read_some(int descriptor, std::string& bytes) {
  constexpr std::size_t pipe_capacity_bytes = 65536;
  std::array<char, pipe_capacity_bytes> buffer{};
  while (true) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    }
    if (count >= 0 || errno != EINTR) {
      return count;
    }
  }
}

std::string system_complaint() { return std::generic_category().message(errno); }

}  // namespace fleetdrill

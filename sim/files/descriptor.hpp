#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace fleetdrill {

/// Owns an open file or one end of a pipe.
class Descriptor {
 public:
  Descriptor() = default;
  /// A negative number, as from a call that failed, owns nothing.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] bool valid() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

/// False if the system refused; `system_complaint` says why.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

/// Appends what one read gives. Returns the count, which is 0 at the end and negative if the system refused.
[[nodiscard]] std::ptrdiff_t read_some(int descriptor, std::string& bytes);

/// Why the last system call failed, such as "No space left on device".
std::string system_complaint();

}  // namespace fleetdrill

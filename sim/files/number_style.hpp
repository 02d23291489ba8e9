#pragma once

#include <string>
#include <string_view>

namespace fleetdrill {

/// How one file writes its numbers. "1,500" alone could be 1.5 or 1500, but "2,25" elsewhere settles it: so
/// show this every number first, and only then read them.
class NumberStyle {
 public:
  /// Files parted by semicolons come from places where "1.500" may mean 1500.
  explicit NumberStyle(char delimiter) : point_by_default_(delimiter != ';') {}

  void observe(std::string_view text);

  /// The text with its leading number rewritten with a decimal point and no groups: "1.234,5 s" gives
  /// "1234.5 s". Throws InputError with the cause alone.
  [[nodiscard]] std::string plain(std::string_view text) const;

 private:
  bool point_by_default_;
  bool saw_decimal_point_ = false;
  bool saw_decimal_comma_ = false;
};

}  // namespace fleetdrill

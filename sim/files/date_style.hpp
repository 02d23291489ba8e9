#pragma once

#include <cstdint>
#include <string_view>

namespace fleetdrill {

struct Instant {
  /// Since 1970 in UTC, or on the writer's own clock if there is no zone.
  std::int64_t whole_s = 0;
  /// Kept apart, because a double of seconds since 1970 would round it.
  double fraction_s = 0;
  bool has_zone = false;

  [[nodiscard]] double seconds_since(const Instant& origin) const {
    return static_cast<double>(whole_s - origin.whole_s) + (fraction_s - origin.fraction_s);
  }
};

/// True if the text is meant as a date, be it a valid one or not.
bool looks_like_date(std::string_view text);

/// How one file writes its dates. "01/02/2024" alone is ambiguous, but "25/02/2024" elsewhere settles it: so
/// show this every date first, and only then read them.
class DateStyle {
 public:
  void observe(std::string_view text);

  /// Reads "2024-03-01T14:30:00Z", "2024/03/01 2:30 PM", "1 Mar 2024 14:30 +01:00", "01.03.2024" and the
  /// like. Throws InputError with the cause alone.
  [[nodiscard]] Instant read(std::string_view text) const;

 private:
  bool saw_day_first_ = false;
  bool saw_month_first_ = false;
};

}  // namespace fleetdrill

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "models/core/value.hpp"

namespace fleetdrill {

/// One column of a table of parts. Fabrics are regular, so it is stored as runs: each item is a
/// value, `[value, count]` for a repeat, or `[first, count, step]` for whole numbers that count up or down.
class ColumnWriter {
 public:
  /// No limit, as on a gateway's cable, is null.
  void add(double number);
  void add(std::size_t index) { add(static_cast<double>(index)); }
  void add(std::string_view text);

  [[nodiscard]] Value take();

 private:
  void start_run(Value first);
  void end_run();

  Value runs_ = Value::list();
  Value first_;
  std::size_t count_ = 0;
  double step_ = 0;
};

/// One value a row again. Throws InputError unless the column has exactly `rows` rows.
std::vector<Value> expand_column(const Value& column, std::size_t rows);

}  // namespace fleetdrill

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fleetdrill {

enum class Align : std::uint8_t { Left, Right };

/// Text in columns. Cells are made printable, and a last column of prose wraps to keep within the page.
class Table {
 public:
  explicit Table(std::vector<Align> columns, std::size_t indent = 0);

  /// Cells that are missing at the end are empty.
  void add(std::vector<std::string> cells);

  /// False if even wrapping cannot keep it within the page.
  [[nodiscard]] bool fits() const;
  [[nodiscard]] std::string render() const;

 private:
  [[nodiscard]] std::size_t start_of_last_column() const;

  std::vector<Align> columns_;
  std::size_t indent_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace fleetdrill

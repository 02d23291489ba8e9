#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fleetdrill {

/// A pattern for one part of a name: `*` is any text, and `[0-3,7]` any of those numbers.
class NamePattern {
 public:
  /// Throws InputError with the cause alone.
  explicit NamePattern(std::string_view text);

  [[nodiscard]] bool matches(std::string_view name) const;
  [[nodiscard]] bool is_literal() const;

 private:
  /// Exactly one of: any text, some numbers, or fixed text.
  struct Token {
    bool anything = false;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    std::string text;

    [[nodiscard]] bool accepts(std::string_view piece) const;
  };

  std::vector<Token> tokens_;
};

}  // namespace fleetdrill

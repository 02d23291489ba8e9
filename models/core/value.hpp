#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fleetdrill {

/// Where a value was written: a file and a line, or a flag (line 0).
struct Origin {
  std::shared_ptr<const std::string> source;
  int line = 0;

  /// "demo.json, line 12", or just the source.
  [[nodiscard]] std::string describe() const;
};

/// The tree that every input format is read into. Maps stay sorted by key, so that key order cannot
/// change a result.
class Value {
 public:
  enum class Kind : std::uint8_t { Null, Boolean, Number, Text, List, Map };

  Value() = default;
  static Value null(Origin origin = {});
  static Value boolean(bool truth, Origin origin = {});
  static Value number(double number, Origin origin = {});
  static Value text(std::string text, Origin origin = {});
  static Value list(Origin origin = {});
  static Value map(Origin origin = {});

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool as_boolean() const { return number_ != 0; }
  [[nodiscard]] double as_number() const { return number_; }
  [[nodiscard]] const std::string& as_text() const { return text_; }

  /// A list's items, or a map's values in the order of `keys`.
  [[nodiscard]] const std::vector<Value>& items() const { return items_; }
  [[nodiscard]] std::vector<Value>& items() { return items_; }
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }

  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] Value* find(std::string_view key);
  /// Adds or replaces a map's entry.
  Value& set(std::string_view key, Value value);
  void erase(std::string_view key);

  /// A few words for an error message: "'400Gbs'", "12", "a list".
  [[nodiscard]] std::string describe() const;

 private:
  Value(Kind kind, Origin origin);
  [[nodiscard]] std::size_t position_of(std::string_view key) const;

  Kind kind_ = Kind::Null;
  Origin origin_;
  double number_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Value> items_;
};

/// Puts `value` at a dotted path such as "clusters.east.nodes" or "faults.0.to", making maps on the way. A
/// preset's name on the way becomes {"base": name}, and null removes the key. Throws InputError.
void set_path(Value& root, std::string_view path, Value value);

}  // namespace fleetdrill

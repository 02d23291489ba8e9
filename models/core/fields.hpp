#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/parameters.hpp"
#include "models/core/value.hpp"

namespace fleetdrill {

/// A default that stood in for a key that the user left out.
struct Assumption {
  std::string path;
  Value value;
};

/// What reading a scenario has to tell its author, short of an error.
struct Findings {
  std::vector<Assumption> assumptions;
  std::vector<std::string> warnings;
  /// Nothing is wrong, but the answer rests on less evidence than usual.
  std::vector<std::string> notes;
};

/// A value of the user's, with its path, so that any complaint about it can say where it stands.
class Input {
 public:
  Input(const Value& value, std::string path, Findings& findings);

  [[nodiscard]] const Value& value() const { return *value_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::vector<Input> list() const;
  /// A list's items, or the value itself where one item may stand for a list.
  [[nodiscard]] std::vector<Input> one_or_many() const;
  /// An object whose keys are names that the user chose, in name order.
  [[nodiscard]] std::vector<std::pair<std::string, Input>> named() const;
  /// The position of this text among the choices.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;
  /// The position in `kinds` of this object's "kind", which decides what other keys it may have.
  [[nodiscard]] std::size_t kind(const std::vector<std::string>& kinds) const;

  /// As a quantity or a number, where the type depends on other keys or on the value's form.
  [[nodiscard]] double read(const Param& param) const { return number(param); }

  [[noreturn]] void reject(std::string_view why) const;
  void warn(std::string_view why) const;
  void note(std::string_view why) const;

 private:
  friend class Fields;

  [[nodiscard]] Input below(std::string_view key, const Value& value) const;
  [[nodiscard]] std::string located(std::string_view why) const;
  void require(Value::Kind kind, std::string_view wanted) const;
  [[nodiscard]] double number(const Param& param) const;

  const Value* value_;
  std::string path_;
  Findings* findings_;
};

/// One object, read by its section's declarations. Unknown keys are refused at once, and each default that
/// is used is noted. A text in place of the object stands for {"base": text} where `base` is declared.
///
/// In the getters, `fallback` is a default that depends on other keys. With no default a key is required.
class Fields {
 public:
  Fields(Input input, const Section& section);

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  /// Any quantity in base units, or a plain number.
  [[nodiscard]] double number(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] std::optional<double> optional_number(std::string_view name) const;
  [[nodiscard]] int integer(std::string_view name, std::optional<int> fallback = std::nullopt) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] bool boolean(std::string_view name) const;
  /// The position among the declared choices.
  [[nodiscard]] std::size_t choice(std::string_view name, std::string_view fallback = {}) const;

  [[nodiscard]] Input input(std::string_view name) const;
  /// A nested object; if it is absent, an empty one.
  [[nodiscard]] Input object(std::string_view name) const;
  /// The items of a list that may be absent.
  [[nodiscard]] std::vector<Input> list(std::string_view name) const;

  [[nodiscard]] const Input& self() const { return input_; }
  /// Blames one key, whether it was written or assumed.
  [[noreturn]] void reject(std::string_view name, std::string_view why) const;
  /// Blames the first of these keys that is written, if any is.
  void refuse_keys(std::initializer_list<std::string_view> names, std::string_view why) const;

 private:
  [[nodiscard]] const Param& declared(std::string_view name) const;
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] Value written_or_assumed(const Param& param, std::string_view fallback) const;

  Input input_;
  const Section* section_;
};

}  // namespace fleetdrill

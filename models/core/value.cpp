#include "models/core/value.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {

std::string Origin::describe() const {
  const std::string name = source ? *source : "defaults";
  return line > 0 ? fmt::format("{}, line {}", name, line) : name;
}

Value::Value(Kind kind, Origin origin) : kind_(kind), origin_(std::move(origin)) {}

Value Value::null(Origin origin) { return {Kind::Null, std::move(origin)}; }
Value Value::list(Origin origin) { return {Kind::List, std::move(origin)}; }
Value Value::map(Origin origin) { return {Kind::Map, std::move(origin)}; }

Value Value::boolean(bool truth, Origin origin) {
  Value made(Kind::Boolean, std::move(origin));
  made.number_ = truth ? 1 : 0;
  return made;
}

Value Value::number(double number, Origin origin) {
  Value made(Kind::Number, std::move(origin));
  made.number_ = number;
  return made;
}

Value Value::text(std::string text, Origin origin) {
  Value made(Kind::Text, std::move(origin));
  made.text_ = std::move(text);
  return made;
}

std::size_t Value::position_of(std::string_view key) const {
  return static_cast<std::size_t>(std::lower_bound(keys_.begin(), keys_.end(), key) - keys_.begin());
}

const Value* Value::find(std::string_view key) const {
  const std::size_t position = position_of(key);
  return position < keys_.size() && keys_[position] == key ? &items_[position] : nullptr;
}

Value* Value::find(std::string_view key) {
  return std::as_const(*this).find(key) != nullptr ? &items_[position_of(key)] : nullptr;
}

Value& Value::set(std::string_view key, Value value) {
  if (Value* present = find(key)) {
    return *present = std::move(value);
  }
  const auto position = static_cast<std::ptrdiff_t>(position_of(key));
  keys_.emplace(keys_.begin() + position, key);
  return *items_.insert(items_.begin() + position, std::move(value));
}

void Value::erase(std::string_view key) {
  if (find(key) != nullptr) {
    const auto position = static_cast<std::ptrdiff_t>(position_of(key));
    keys_.erase(keys_.begin() + position);
    items_.erase(items_.begin() + position);
  }
}

std::string Value::describe() const {
  switch (kind_) {
    case Kind::Boolean:
      return as_boolean() ? "true" : "false";
    case Kind::Number:
      return fmt::format("{}", number_);
    case Kind::Text:
      return quote(text_);
    case Kind::List:
      return "a list";
    case Kind::Map:
      return "an object";
    case Kind::Null:
      break;
  }
  return "null";
}

namespace {

constexpr std::ptrdiff_t deepest_path = 32;

class PathSetter {
 public:
  PathSetter(std::string_view path, Value value) : path_(path), value_(std::move(value)) {}

  void apply(Value& root) {
    if (std::ranges::count(path_, '.') >= deepest_path) {
      refuse("it has too many parts");
    }
    Value* parent = &root;
    std::string_view rest = path_;
    for (std::size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
      parent = &child(*parent, rest.substr(0, dot));
      rest.remove_prefix(dot + 1);
    }
    Value& target = child(*parent, rest);
    if (!value_.is(Value::Kind::Null)) {
      target = std::move(value_);
    } else if (parent->is(Value::Kind::List)) {
      parent->items().erase(parent->items().begin() + (&target - parent->items().data()));
    } else {
      parent->erase(rest);
    }
  }

 private:
  Value& child(Value& parent, std::string_view key) {
    if (key.empty()) {
      refuse("it has an empty part");
    }
    if (parent.is(Value::Kind::List)) {
      return item(parent, key);
    }
    if (parent.is(Value::Kind::Text)) {
      Value preset = std::exchange(parent, Value::map(value_.origin()));
      parent.set("base", std::move(preset));
    }
    if (!parent.is(Value::Kind::Map)) {
      refuse(fmt::format("{} cannot have the key {}", parent.describe(), quote(key)));
    }
    Value* present = parent.find(key);
    return present != nullptr ? *present : parent.set(key, Value::map(value_.origin()));
  }

  Value& item(Value& list, std::string_view key) {
    std::size_t index = 0;
    const char* const last = key.data() + key.size();
    const auto [end, error] = std::from_chars(key.data(), last, index);
    if (error != std::errc() || end != last || index > list.items().size()) {
      refuse(fmt::format("{} is no position in a list of {}, which counts from 0", quote(key),
                         list.items().size()));
    }
    if (index == list.items().size()) {
      list.items().push_back(Value::map(value_.origin()));
    }
    return list.items()[index];
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: cannot set {}: {}", value_.origin().describe(), quote(path_), why));
  }

  std::string_view path_;
  Value value_;
};

}  // namespace

void set_path(Value& root, std::string_view path, Value value) {
  PathSetter(path, std::move(value)).apply(root);
}

}  // namespace fleetdrill

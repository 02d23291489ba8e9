#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "models/core/value.hpp"

namespace fleetdrill {

// Short ways to build the tree that `to_json` writes.

inline Value to_value(Value value) { return value; }
inline Value to_value(std::string_view text) { return Value::text(std::string(text)); }

template <typename Number>
  requires std::is_arithmetic_v<Number>
Value to_value(Number number) {
  if constexpr (std::same_as<Number, bool>) {
    return Value::boolean(number);
  } else {
    return Value::number(static_cast<double>(number));
  }
}

template <typename Item>
Value to_value(const std::optional<Item>& item) {
  return item ? to_value(*item) : Value::null();
}

/// A list of what `convert` makes of each item.
template <typename Items, typename Convert>
Value list_of(const Items& items, const Convert& convert) {
  Value list = Value::list();
  list.items().reserve(items.size());
  for (const auto& item : items) {
    list.items().push_back(to_value(convert(item)));
  }
  return list;
}

template <typename Item>
Value to_value(const std::vector<Item>& items) {
  return list_of(items, [](const Item& item) { return to_value(item); });
}

template <typename Item>
Value to_value(const std::map<std::string, Item>& items) {
  Value map = Value::map();
  for (const auto& [key, item] : items) {
    map.set(key, to_value(item));
  }
  return map;
}

/// `MapBuilder().add("seed", 3).add("policy", name).take()`.
class MapBuilder {
 public:
  template <typename Item>
  MapBuilder& add(std::string_view key, Item&& item) {
    map_.set(key, to_value(std::forward<Item>(item)));
    return *this;
  }

  [[nodiscard]] Value take() { return std::exchange(map_, Value::map()); }

 private:
  Value map_ = Value::map();
};

}  // namespace fleetdrill

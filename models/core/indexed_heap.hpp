#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace fleetdrill {

/// A min-heap of small integers, each with a key that can be changed or removed in place.
template <typename Key>
class IndexedHeap {
 public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::size_t top() const { return entries_.front().item; }
  [[nodiscard]] const Key& top_key() const { return entries_.front().key; }
  [[nodiscard]] bool contains(std::size_t item) const {
    return item < positions_.size() && positions_[item] != absent;
  }
  [[nodiscard]] const Key& key(std::size_t item) const { return entries_[positions_[item]].key; }

  /// Adds the item, or moves it.
  void set(std::size_t item, const Key& key) {
    if (item >= positions_.size()) {
      positions_.resize(item + 1, absent);
    }
    std::size_t hole = positions_[item];
    if (hole == absent) {
      hole = entries_.size();
      entries_.emplace_back();
    }
    fill(hole, {key, static_cast<std::uint32_t>(item)});
  }

  /// Does nothing if the item is absent.
  void erase(std::size_t item) {
    if (!contains(item)) {
      return;
    }
    const std::size_t hole = positions_[item];
    const Entry last = entries_.back();
    entries_.pop_back();
    positions_[item] = absent;
    if (hole < entries_.size()) {
      fill(hole, last);
    }
  }

 private:
  struct Entry {
    Key key{};
    std::uint32_t item = 0;
  };
  static constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

  /// Moves the hole up or down to where the entry belongs.
  void fill(std::size_t hole, const Entry& entry) {
    while (hole > 0 && entry.key < entries_[(hole - 1) / 2].key) {
      place(hole, entries_[(hole - 1) / 2]);
      hole = (hole - 1) / 2;
    }
    for (std::size_t child = 2 * hole + 1; child < entries_.size(); child = 2 * hole + 1) {
      if (child + 1 < entries_.size()) {
        child += static_cast<std::size_t>(entries_[child + 1].key < entries_[child].key);
      }
      if (!(entries_[child].key < entry.key)) {
        break;
      }
      place(hole, entries_[child]);
      hole = child;
    }
    place(hole, entry);
  }

  void place(std::size_t position, const Entry& entry) {
    entries_[position] = entry;
    positions_[entry.item] = static_cast<std::uint32_t>(position);
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace fleetdrill

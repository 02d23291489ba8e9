#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace fleetdrill {

/// A member of a listener that may go before the run ends. Its subscriptions end with it.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;
  ~Lifetime() { *over_ = true; }

  [[nodiscard]] std::shared_ptr<const bool> over() const { return over_; }

 private:
  std::shared_ptr<bool> over_ = std::make_shared<bool>(false);
};

/// Tells listeners of a change, in the order they subscribed. Subscribing is const, because it does not
/// change the thing listened to.
template <typename... Args>
class Notifier {
 public:
  using Listener = std::function<void(Args...)>;

  /// For a listener that lives as long as the run.
  void subscribe(Listener listener) const { entries_.push_back({std::move(listener)}); }
  void subscribe(const Lifetime& lifetime, Listener listener) const {
    std::erase_if(entries_, [](const Entry& entry) { return entry.is_over(); });
    entries_.push_back({std::move(listener), lifetime.over()});
  }

  void notify(Args... args) {
    for (const Entry& entry : entries_) {
      if (!entry.is_over()) {
        entry.listener(args...);
      }
    }
  }

 private:
  struct Entry {
    Listener listener;
    std::shared_ptr<const bool> over;

    [[nodiscard]] bool is_over() const { return over && *over; }
  };

  mutable std::vector<Entry> entries_;
};

}  // namespace fleetdrill

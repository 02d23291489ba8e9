#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace fleetdrill {

/// Tells listeners of a change, in the order they subscribed. They must live as long as changes happen,
/// which holds for everything that a run builds.
template <typename... Args>
class Notifier {
 public:
  /// Const, because listening does not change the thing listened to.
  void subscribe(std::function<void(Args...)> listener) const { listeners_.push_back(std::move(listener)); }

  void notify(Args... args) {
    for (const auto& listener : listeners_) {
      listener(args...);
    }
  }

 private:
  mutable std::vector<std::function<void(Args...)>> listeners_;
};

}  // namespace fleetdrill

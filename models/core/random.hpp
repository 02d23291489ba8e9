#pragma once

#include <cstdint>
#include <string_view>

namespace fleetdrill {

/// A stateless source of random draws: each is a hash of the seed, the stream's names and an index. So
/// adding a job or changing a policy moves no other draw, and a stream costs eight bytes.
class RandomStream {
 public:
  RandomStream() = default;
  /// Mixed once more than an index is, or draw 2 of seed 1 would be draw 1 of seed 2.
  explicit RandomStream(std::uint64_t seed) : key_(mix(mix(seed))) {}

  [[nodiscard]] RandomStream fork(std::string_view name) const;
  [[nodiscard]] RandomStream fork(std::uint64_t number) const { return RandomStream(~bits(number)); }

  [[nodiscard]] std::uint64_t bits(std::uint64_t index) const { return mix(key_ ^ mix(index)); }
  /// Strictly between 0 and 1.
  [[nodiscard]] double uniform(std::uint64_t index) const {
    return (static_cast<double>(bits(index) >> 12U) + 0.5) * 0x1p-52;
  }
  /// One of 0 to `count - 1`.
  [[nodiscard]] std::uint64_t below(std::uint64_t index, std::uint64_t count) const {
    return bits(index) % count;
  }
  [[nodiscard]] double exponential(std::uint64_t index, double mean) const;
  [[nodiscard]] double lognormal(std::uint64_t index, double median, double sigma) const;
  /// The number of trials up to and including the first success; infinite if `chance` is 0.
  [[nodiscard]] double trials_to_success(std::uint64_t index, double chance) const;

 private:
  /// One round of SplitMix64 (Steele, Lea and Flood, 2014).
  static constexpr std::uint64_t mix(std::uint64_t value) {
    value += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31U);
  }

  std::uint64_t key_ = 0;
};

}  // namespace fleetdrill

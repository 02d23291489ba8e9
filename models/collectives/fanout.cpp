#include "models/collectives/fanout.hpp"

#include <algorithm>
#include <bit>

namespace fleetdrill {

Fanout::Tip Fanout::add_branch(const Tip& from, int to, double weight) {
  const Tip tip{to, branches_.size(), from.delay_s + layout_.estimated_delay_s(from.rank, to)};
  branches_.push_back({.from = from.rank, .to = to, .weight = weight, .laps = 0});
  feeders_.push_back(from.branch);
  if (tip.delay_s >= farthest_.delay_s) {
    farthest_ = tip;
  }
  return tip;
}

/// Position 0 is the root, and any other stands as high as its lowest set bit. So odd positions are leaves,
/// and a subtree is a run of neighbours, which keeps most branches under one leaf switch.
std::vector<Fanout::Tip> Fanout::add_tree(const std::vector<int>& ranks, const std::optional<Tip>& source) {
  std::vector<Tip> tips(ranks.size());
  tips.front() = source ? add_branch(*source, ranks.front(), 1) : Tip{.rank = ranks.front()};
  for (std::size_t bit = std::bit_floor(ranks.size()); bit > 0; bit /= 2) {
    for (std::size_t position = bit; position < ranks.size(); position += 2 * bit) {
      const std::size_t above = (position - bit) | (2 * bit);
      tips[position] = add_branch(tips[above < ranks.size() ? above : position - bit], ranks[position], 1);
    }
  }
  return tips;
}

std::vector<Fanout::Tip> Fanout::add_double_tree(const std::vector<int>& ranks,
                                                 const std::optional<Tip>& source) {
  // A mirror of an even count, or a shift of an odd one, turns the first tree's inner ranks into leaves.
  const std::size_t count = ranks.size();
  const auto twin_of = [count](std::size_t position) {
    return count % 2 == 0 ? count - 1 - position : (position + count - 1) % count;
  };
  std::vector<int> twins(count);
  for (std::size_t position = 0; position < count; ++position) {
    twins[twin_of(position)] = ranks[position];
  }
  std::vector<Tip> tips = add_tree(ranks, source);
  const std::vector<Tip> twin_tips = add_tree(twins, source);
  for (std::size_t position = 0; position < count; ++position) {
    tips[position] = std::ranges::max(tips[position], twin_tips[twin_of(position)], {}, &Tip::delay_s);
  }
  return tips;
}

std::vector<Hop> Fanout::hops_down() const {
  std::vector<Hop> hops = branches_;
  for (std::optional<std::size_t> branch = farthest_.branch; branch; branch = feeders_[*branch]) {
    hops[*branch].laps = 1;
  }
  return hops;
}

std::vector<Hop> Fanout::hops_up_and_down() const {
  std::vector<Hop> hops = hops_down();
  for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
    const Hop down = hops[branch];
    hops.push_back({.from = down.to, .to = down.from, .weight = down.weight, .laps = down.laps});
  }
  return hops;
}

}  // namespace fleetdrill

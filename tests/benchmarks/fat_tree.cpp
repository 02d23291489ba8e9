#include "tests/benchmarks/fat_tree.hpp"

#include <numeric>
#include <random>
#include <utility>

namespace fleetdrill {
namespace {

constexpr std::size_t gpus = 16384;
constexpr std::size_t rails = 8;
constexpr std::size_t nodes = gpus / rails;
/// Nodes a leaf, leaves and spines a pod, and cores a spine.
constexpr std::size_t fan = 32;
constexpr double link_bytes_per_s = 50e9;

/// The fabric is non-blocking, so each of these has as many links as there are GPUs.
enum class Stage : std::uint8_t { NicUp, LeafUp, SpineUp, SpineDown, LeafDown, NicDown, Count };

LinkUse link(Stage stage, std::size_t number) {
  return {LinkId(static_cast<std::size_t>(stage) * gpus + number)};
}

std::size_t leaf_of(std::size_t gpu) { return gpu / rails / fan * rails + gpu % rails; }
std::size_t pod_of(std::size_t gpu) { return leaf_of(gpu) / fan; }

std::vector<LinkUse> path(std::size_t from, std::size_t to, std::uint64_t hash) {
  const std::size_t spine = hash % fan;
  const std::size_t core = hash / fan % fan;
  std::vector<LinkUse> links{link(Stage::NicUp, from), link(Stage::NicDown, to)};
  if (leaf_of(from) != leaf_of(to)) {
    links.push_back(link(Stage::LeafUp, leaf_of(from) * fan + spine));
    links.push_back(link(Stage::LeafDown, leaf_of(to) * fan + spine));
  }
  if (pod_of(from) != pod_of(to)) {
    links.push_back(link(Stage::SpineUp, (pod_of(from) * fan + spine) * fan + core));
    links.push_back(link(Stage::SpineDown, (pod_of(to) * fan + spine) * fan + core));
  }
  return links;
}

/// Each number's successor on one random cycle through them all (Sattolo's shuffle).
std::vector<std::size_t> random_cycle(std::size_t count, std::mt19937_64& bits) {
  std::vector<std::size_t> next(count);
  std::iota(next.begin(), next.end(), 0);
  for (std::size_t i = count - 1; i > 0; --i) {
    std::swap(next[i], next[bits() % i]);
  }
  return next;
}

std::vector<std::size_t> destinations(Pattern pattern, std::mt19937_64& bits) {
  if (pattern == Pattern::Permutation) {
    return random_cycle(gpus, bits);
  }
  const std::vector<std::size_t> shuffled = random_cycle(nodes, bits);
  std::vector<std::size_t> to(gpus);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    const std::size_t node = gpu / rails;
    to[gpu] = (pattern == Pattern::Ring ? (node + 1) % nodes : shuffled[node]) * rails + gpu % rails;
  }
  return to;
}

}  // namespace

NetworkScript fat_tree_script(Pattern pattern) {
  std::mt19937_64 bits(1);
  NetworkScript script{.end_s = 10};
  script.capacities_bytes_per_s.assign(static_cast<std::size_t>(Stage::Count) * gpus, link_bytes_per_s);
  const std::vector<std::size_t> to = destinations(pattern, bits);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    script.add_flow(0, {.links = path(gpu, to[gpu], bits()),
                        .bytes = static_cast<double>(500'000'000 + bits() % 1'000'000'000)});
  }
  return script;
}

}  // namespace fleetdrill

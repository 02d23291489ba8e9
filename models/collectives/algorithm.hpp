#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/collectives/rank_layout.hpp"
#include "models/collectives/step_graph.hpp"
#include "models/hardware/collective_op.hpp"

namespace fleetdrill {

/// Transfers that run at the same time.
using Stage = std::vector<Transfer>;
/// Stages that run one after the other. Some may be empty.
using Schedule = std::vector<Stage>;

/// How a library drives an algorithm's transfers, which decides what it pays besides the bytes.
enum class Drive : std::uint8_t {
  /// Every rank is busy from the start.
  Steps,
  /// Chunks pass down a tree, and its far end waits for the first of them.
  Tree,
  /// A pipeline in which switches reduce.
  Switches,
  /// Separate sends and receives.
  Messages
};

/// A new algorithm is one file and one line in `algorithms`. It only meets collectives of two or more ranks.
struct Algorithm {
  std::string_view name;
  std::vector<CollectiveOp> ops;
  /// The data's ways alone.
  Schedule (*bare_schedule)(const Collective& collective, const RankLayout& layout) = nullptr;
  /// Why these ranks cannot run it, or nothing if they can. Null if any ranks can.
  std::string (*obstacle)(const Collective& collective, const RankLayout& layout) = nullptr;
  Drive drive = Drive::Steps;
  bool is_in_nccl = true;

  [[nodiscard]] bool does(CollectiveOp op) const;
  [[nodiscard]] bool speaks(Protocol protocol) const;
  /// With what the library's protocol and channels make of it. Empty if no bytes move.
  [[nodiscard]] Schedule schedule(const Collective& collective, const RankLayout& layout) const;
};

const Algorithm& ring_algorithm();
const Algorithm& tree_algorithm();
const Algorithm& halving_doubling_algorithm();
const Algorithm& hierarchical_algorithm();
const Algorithm& sharp_algorithm();
const Algorithm& nvls_algorithm();
const Algorithm& direct_algorithm();

/// Of two that are equally fast, `auto` takes the earlier.
const std::vector<Algorithm>& algorithms();

/// Why the algorithm cannot run all of the collectives, or nothing if it can.
std::string obstacle_to(const Algorithm& algorithm, const std::vector<Collective>& collectives,
                        const RankLayout& layout);

/// Whether `auto` may take it. Within one calibrated cluster, `auto` stands for NCCL and has only its
/// choices.
bool is_offered(const Algorithm& algorithm, const Collective& collective, const RankLayout& layout);

/// Those that `auto` may take and that can run the collective.
std::vector<const Algorithm*> offered_algorithms(const Collective& collective, const RankLayout& layout);

/// A task that runs the collectives side by side, stage by stage.
TaskId add_collectives(StepGraph& graph, const Algorithm& algorithm,
                       const std::vector<Collective>& collectives, const RankLayout& layout);

/// An all-gather is a reduce-scatter played backward, and an all-reduce is the one and then the other.
Schedule from_reduce_scatter(CollectiveOp op, Schedule reduce_scatter);

}  // namespace fleetdrill

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/calibration/hints.hpp"
#include "sim/calibration/stage.hpp"

namespace fleetdrill {

/// All that the readers of one fit's files share, and what they find.
struct Harvest {
  NodeProfile node;
  std::vector<Hint> hints;
  Measurements measurements;
  std::vector<Skip> skipped;
  /// What a reader concluded where a file was silent.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// One file of measurements while it is read.
class FileReading {
 public:
  FileReading(std::string source, Harvest& harvest);

  [[nodiscard]] const std::string& source() const { return *source_; }
  [[nodiscard]] const NodeProfile& node() const { return harvest_->node; }
  [[nodiscard]] Measurements& found() const { return harvest_->measurements; }
  [[nodiscard]] Origin at(int line) const { return {source_, line}; }

  [[nodiscard]] std::optional<std::string> hint(std::string_view flag) const;
  [[nodiscard]] std::optional<int> count_hint(std::string_view flag) const;

  void skip(int line, std::string reason) const;
  /// Each is said once for a file.
  void note(std::string_view what) const;
  void warn(std::string_view what) const;
  [[noreturn]] void refuse(int line, std::string_view why) const;

  /// Warns if the file names a GPU other than that of `--node`.
  void check_gpu(std::string_view name) const;
  /// Adds the point, with its `ranks` spread evenly over `nodes`, or says why it cannot be used.
  void add_collective(CollectivePoint point, int ranks, int nodes) const;
  /// For a source that gives the rate of a long kernel and not its size.
  void add_memory_rate(int line, double bytes_per_s) const;

 private:
  std::shared_ptr<const std::string> source_;
  Harvest* harvest_;
};

std::vector<std::string_view> words_of(std::string_view line, std::string_view separators = " \t");

/// From any tool's spelling, such as "allreduce", "AllToAll" or "sendrecv_perf".
std::optional<CollectiveOp> op_named(std::string_view name);

/// FP16 runs at the rate of BF16, and counts as it.
std::optional<Precision> precision_named(std::string_view name);

/// Of one element of a type as NCCL and its users name it.
std::optional<double> element_bytes(std::string_view type);

/// The ranks of an all-reduce or a gather, from its two bandwidths, if their digits leave one choice.
std::optional<int> ranks_from_bandwidths(CollectiveOp op, double algbw, double busbw, double rounding);

}  // namespace fleetdrill

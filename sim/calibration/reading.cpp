#include "sim/calibration/reading.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

/// Larger tests would take the fit too long to lay out.
constexpr int most_ranks = 131'072;

void say_once(std::vector<std::string>& said, std::string line) {
  if (std::ranges::count(said, line) == 0) {
    said.push_back(std::move(line));
  }
}

template <typename Meaning>
std::optional<Meaning> look_up(const std::map<std::string_view, Meaning>& names, std::string_view name) {
  std::string plain = ascii_lowercase(name);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  const auto found = names.find(plain);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

FileReading::FileReading(std::string source, Harvest& harvest)
    : source_(std::make_shared<const std::string>(std::move(source))), harvest_(&harvest) {}

std::optional<std::string> FileReading::hint(std::string_view flag) const {
  return take_hint(harvest_->hints, flag, source());
}

std::optional<int> FileReading::count_hint(std::string_view flag) const {
  const std::optional<std::string> text = hint(flag);
  return text ? std::optional(std::stoi(*text)) : std::nullopt;
}

void FileReading::skip(int line, std::string reason) const {
  harvest_->skipped.push_back({at(line), std::move(reason)});
}

void FileReading::note(std::string_view what) const {
  say_once(harvest_->notes, fmt::format("{}: {}", source(), what));
}

void FileReading::warn(std::string_view what) const {
  say_once(harvest_->warnings, fmt::format("{}: {}", source(), what));
}

void FileReading::refuse(int line, std::string_view why) const {
  throw InputError(fmt::format("{}: {}", at(line).describe(), why));
}

void FileReading::check_gpu(std::string_view name) const {
  const std::string lower = ascii_lowercase(name);
  if (!name.empty() && std::ranges::count(words_of(lower, " -_"), node().preset) == 0) {
    warn(fmt::format("it was measured on {}, but --node is {}", quote(name), node().preset));
  }
}

void FileReading::add_collective(CollectivePoint point, int ranks, int nodes) const {
  const int line = point.origin.line;
  if (ranks > most_ranks) {
    refuse(line, fmt::format("{} GPUs are more than the {} that a fit can take", ranks, most_ranks));
  }
  if (ranks % nodes != 0) {
    refuse(line, fmt::format("{} GPUs do not spread evenly over {} nodes", ranks, nodes));
  }
  if (ranks / nodes > node().gpus) {
    refuse(line, fmt::format("it has {} GPUs in a node, but the node of --node has {}", ranks / nodes,
                             node().gpus));
  }
  if (ranks == 1) {
    skip(line, "on one GPU, where nothing is sent");
    return;
  }
  point.nodes = nodes;
  point.gpus_per_node = ranks / nodes;
  found().collectives.push_back(std::move(point));
}

void FileReading::add_memory_rate(int line, double bytes_per_s) const {
  constexpr double long_kernel_bytes = 1e9;
  found().memory_kernels.push_back({at(line), long_kernel_bytes, long_kernel_bytes / bytes_per_s});
}

std::vector<std::string_view> words_of(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = line.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_of(separators, start), line.size());
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(separators, end);
  }
  return words;
}

std::optional<CollectiveOp> op_named(std::string_view name) {
  using enum CollectiveOp;
  static const std::map<std::string_view, CollectiveOp> names = {
      {"allreduce", AllReduce},    {"allgather", AllGather}, {"reducescatter", ReduceScatter},
      {"alltoall", AllToAll},      {"broadcast", Broadcast}, {"sendrecv", SendReceive},
      {"sendreceive", SendReceive}};
  return look_up(names, name.substr(0, name.find("_perf")));
}

std::optional<Precision> precision_named(std::string_view name) {
  using enum Precision;
  static const std::map<std::string_view, Precision> names = {
      {"bf16", Bf16}, {"bfloat16", Bf16}, {"fp16", Bf16},   {"float16", Bf16}, {"half", Bf16},
      {"fp8", Fp8},   {"float8", Fp8},    {"fp8e4m3", Fp8}, {"fp8e5m2", Fp8},  {"e4m3", Fp8}};
  return look_up(names, name);
}

std::optional<double> element_bytes(std::string_view type) {
  static const std::map<std::string_view, double> names = {
      {"int8", 1},    {"uint8", 1},   {"char", 1},   {"f8e4m3", 1},  {"f8e5m2", 1},
      {"fp8e4m3", 1}, {"fp8e5m2", 1}, {"half", 2},   {"float16", 2}, {"bfloat16", 2},
      {"int", 4},     {"int32", 4},   {"uint32", 4}, {"float", 4},   {"float32", 4},
      {"int64", 8},   {"uint64", 8},  {"double", 8}, {"float64", 8}};
  return look_up(names, type);
}

std::optional<int> ranks_from_bandwidths(CollectiveOp op, double algbw, double busbw, double rounding) {
  std::optional<int> only;
  for (int ranks = 2; ranks <= most_ranks; ++ranks) {
    const double factor = bus_factor(op, static_cast<std::size_t>(ranks));
    if (std::abs(algbw * factor - busbw) <= rounding * (1 + factor)) {
      if (only) {
        return std::nullopt;
      }
      only = ranks;
    }
  }
  return only;
}

}  // namespace fleetdrill

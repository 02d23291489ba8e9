// SuperBench's flat metrics: "BENCHMARK[:annotation]/metric[:rank]", in the spellings of version 0.3 on.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "models/core/numbers.hpp"
#include "sim/calibration/readers.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

/// gemm-flops does not print its shape. This is its default.
constexpr double gemm_side = 16'384;
constexpr double least_long_message_bytes = 1 << 20;

struct Metric {
  int line = 0;
  std::string benchmark;
  std::string annotation;
  /// In lower case, without the rank.
  std::string name;
  double value = 0;
  /// The parts of the name.
  [[nodiscard]] std::vector<std::string_view> words() const { return words_of(name, "_"); }
};

/// "allreduce_1024_time", with the bandwidths beside it.
struct NcclSize {
  int line = 0;
  std::map<std::string, double, std::less<>> columns;
};

class Record {
 public:
  explicit Record(const FileReading& reading) : reading_(reading) {}

  void read(const Metric& metric) {
    static const std::map<std::string, bool (Record::*)(const Metric&)> readers = {
        {"gemm-flops", &Record::read_peak},   {"cublaslt-gemm", &Record::read_gemm},
        {"mem-bw", &Record::read_host_copy},  {"gpu-copy-bw", &Record::read_peer_copy},
        {"ib-loopback", &Record::read_nic},   {"gpu-stream", &Record::read_stream},
        {"nccl-bw", &Record::read_collective}};
    const auto reader = readers.find(metric.benchmark);
    if (reader == readers.end() || !(this->*reader->second)(metric)) {
      reading_.skip(metric.line, "metrics on which no parameter depends");
    }
  }

  void finish() const {
    for (const auto& [op, sizes] : collectives_) {
      const int ranks = ranks_of(op, sizes.rbegin()->second);
      const std::optional<int> nodes = reading_.count_hint("--nodes");
      if (!nodes && ranks != reading_.node().gpus) {
        reading_.refuse(sizes.begin()->second.line,
                        fmt::format("nccl-bw ran on {} GPUs. Say on how many nodes with --nodes", ranks));
      }
      if (!nodes) {
        reading_.note(
            "nccl-bw ran on as many GPUs as a node has, and is taken to be within one (see --nodes)");
      }
      for (const auto& [bytes, size] : sizes) {
        if (const auto time_us = size.columns.find("time"); time_us != size.columns.end()) {
          reading_.add_collective(
              {.origin = reading_.at(size.line), .op = op, .bytes = bytes, .time_s = time_us->second * 1e-6},
              ranks, nodes.value_or(1));
        }
      }
    }
  }

 private:
  void add_gemm(const Metric& metric, const Gemm& gemm, double flops) const {
    reading_.found().gemms.push_back({reading_.at(metric.line), gemm, 2 * gemm.m * gemm.n * gemm.k / flops});
  }

  void add_rate(const Metric& metric, CopyPath path, double unit = 1e9) const {
    reading_.found().bandwidths.push_back({reading_.at(metric.line), path, metric.value * unit});
  }

  bool read_peak(const Metric& metric) {
    if (!metric.name.starts_with("bf16_tc")) {
      return false;
    }
    reading_.note("gemm-flops does not give its shape, which is taken to be the default, 16384 cubed");
    add_gemm(metric, {gemm_side, gemm_side, gemm_side, Precision::Bf16}, metric.value * 1e9);
    return true;
  }

  /// "fp8e4m3_0_8192_8192_8192_flops": the type, a batch, m, n and k.
  bool read_gemm(const Metric& metric) {
    const std::vector<std::string_view> words = metric.words();
    if (words.size() != 6 || words[5] != "flops" || (words[1] != "0" && words[1] != "1")) {
      return false;
    }
    const std::optional<Precision> precision = precision_named(words[0]);
    const auto side = [&](std::size_t index) { return parse_number(words[index]).value_or(0); };
    if (!precision || std::min({side(2), side(3), side(4)}) < 1 ||
        std::max({side(2), side(3), side(4)}) > 1e9) {
      return false;
    }
    add_gemm(metric, {side(2), side(3), side(4), *precision}, metric.value * 1e12);
    return true;
  }

  /// Its copy within the GPU is left out: it is too short to reach the memory's rate.
  bool read_host_copy(const Metric& metric) {
    if (!metric.name.starts_with("h2d_") && !metric.name.starts_with("d2h_")) {
      return false;
    }
    add_rate(metric, metric.name.starts_with("h2d_") ? CopyPath::HostToDevice : CopyPath::DeviceToHost);
    return true;
  }

  /// "gpu0_to_gpu1_write_by_dma_bw".
  bool read_peer_copy(const Metric& metric) {
    const std::vector<std::string_view> words = metric.words();
    const bool peers = words.size() == 7 && words[0].starts_with("gpu") && words[1] == "to" &&
                       words[2].starts_with("gpu") && words[0] != words[2] && words[6] == "bw";
    if (peers) {
      add_rate(metric, CopyPath::PeerToPeer);
    }
    return peers;
  }

  /// "ib_write_8388608_ib0_bw" or "ib_write_bw_8388608" in GB/s, or of old "IB_write_8388608_Avg_0" in MB/s.
  bool read_nic(const Metric& metric) {
    const std::vector<std::string_view> words = metric.words();
    const auto is_long = [](std::string_view word) { return parse_number(word) >= least_long_message_bytes; };
    if (!metric.name.starts_with("ib_write") || std::ranges::none_of(words, is_long)) {
      return false;
    }
    add_rate(metric, CopyPath::NicToNic, std::ranges::count(words, "avg") > 0 ? 1e6 : 1e9);
    return true;
  }

  bool read_stream(const Metric& metric) {
    const bool wanted = (metric.name.starts_with("stream_copy") || metric.name.starts_with("stream_triad")) &&
                        metric.name.ends_with("_bw");
    if (wanted) {
      reading_.add_memory_rate(metric.line, metric.value * 1e9);
    }
    return wanted;
  }

  bool read_collective(const Metric& metric) {
    // Annotations such as "gdr-only" stand for runs with NVLink turned off.
    static const std::set<std::string> plain_runs = {"", "default", "nvlink"};
    const std::vector<std::string_view> words = metric.words();
    if (words.size() != 3 || !plain_runs.contains(metric.annotation)) {
      return false;
    }
    const std::optional<CollectiveOp> op = op_named(words[0]);
    const double bytes = parse_number(words[1]).value_or(0);
    if (!op || bytes < 1 || bytes > 1e15) {
      return false;
    }
    NcclSize& size = collectives_[*op][bytes];
    size.line = metric.line;
    size.columns[std::string(words[2])] = metric.value;
    return true;
  }

  [[nodiscard]] int ranks_of(CollectiveOp op, const NcclSize& largest) const {
    std::optional<int> ranks;
    if (largest.columns.contains("algbw") && largest.columns.contains("busbw")) {
      ranks = ranks_from_bandwidths(op, largest.columns.at("algbw"), largest.columns.at("busbw"), 0.01);
    }
    ranks = ranks ? ranks : reading_.count_hint("--gpus");
    if (!ranks) {
      reading_.refuse(largest.line, "on how many GPUs did nccl-bw run? Say with --gpus");
    }
    return *ranks;
  }

  const FileReading& reading_;
  std::map<CollectiveOp, std::map<double, NcclSize>> collectives_;
};

/// A list holds repeated runs.
double number_of(const Value& value) {
  double sum = value.is(Value::Kind::Number) ? value.as_number() : 0;
  for (const Value& item : value.items()) {
    sum += item.as_number() / static_cast<double>(value.items().size());
  }
  return sum;
}

}  // namespace

void read_superbench(const Value& root, int line, const FileReading& reading) {
  if (!root.is(Value::Kind::Map)) {
    reading.refuse(line, "expected one JSON object on each line");
  }
  std::vector<Metric> metrics;
  std::set<std::pair<std::string, std::string>> failed;
  for (std::size_t index = 0; index < root.keys().size(); ++index) {
    const std::string key = ascii_lowercase(root.keys()[index]);
    const std::size_t slash = key.find('/');
    if (slash == std::string::npos) {
      continue;
    }
    const std::size_t colon = std::min(key.find(':'), slash);
    const Value& value = root.items()[index];
    const Metric& metric = metrics.emplace_back(
        Metric{line > 0 ? line : value.origin().line, key.substr(0, colon),
               colon < slash ? key.substr(colon + 1, slash - colon - 1) : "",
               key.substr(slash + 1, key.find(':', slash) - slash - 1), number_of(value)});
    if (metric.name == "return_code" && metric.value != 0) {
      failed.emplace(metric.benchmark, metric.annotation);
    }
  }
  Record record(reading);
  for (const Metric& metric : metrics) {
    if (failed.contains({metric.benchmark, metric.annotation})) {
      reading.skip(metric.line, "metrics of a benchmark that failed");
    } else if (metric.value < 1e-9 || metric.value > 1e15) {
      reading.skip(metric.line, "metrics without a value above 0, such as return codes");
    } else {
      record.read(metric);
    }
  }
  record.finish();
}

}  // namespace fleetdrill

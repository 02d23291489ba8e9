#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/calibration/number_table.hpp"
#include "sim/calibration/readers.hpp"

namespace fleetdrill {
namespace {

CsvColumn time_column(bool required) {
  return {{"time", "latency", "duration", "runtime"}, required, {"s", "ms", "us", "ns"}};
}

double flop_of(const Gemm& gemm) { return 2 * gemm.m * gemm.n * gemm.k; }

class GemmTable {
 public:
  GemmTable(std::string_view text, const FileReading& reading)
      : reading_(reading), table_(text, columns(), reading) {}

  void read() {
    for (const CsvRow& row : table_.rows()) {
      read_row(row);
    }
    settle_unit();
    settle_precision();
    std::ranges::move(points_, std::back_inserter(reading_.found().gemms));
  }

 private:
  enum Column : std::uint8_t { M, N, K, Time, Tflops, Type };

  static const std::vector<CsvColumn>& columns() {
    static const std::vector<CsvColumn> wanted = {{{"m"}},
                                                  {{"n"}},
                                                  {{"k"}},
                                                  time_column(false),
                                                  {{"tflops", "tflopss", "tflop"}, false},
                                                  {{"precision", "dtype", "gemmdtype", "type"}, false}};
    return wanted;
  }

  void read_row(const CsvRow& row) {
    const std::optional<Precision> precision = precision_named(row.cells[Type]);
    if (!precision && !row.cells[Type].empty()) {
      reading_.skip(row.line, "rows in a precision other than BF16, FP16 and FP8");
      return;
    }
    if (row.cells[Time].empty() && row.cells[Tflops].empty()) {
      reading_.skip(row.line, "rows with nothing in a column 'time' or 'tflops'");
      return;
    }
    const auto side = [&](Column column) { return static_cast<double>(table_.whole(row, column)); };
    GemmPoint point{reading_.at(row.line), {side(M), side(N), side(K), precision.value_or(Precision::Bf16)}};
    if (row.cells[Time].empty()) {
      point.time_s = flop_of(point.gemm) / (table_.positive(row, Tflops) * 1e12);
    } else if (const std::optional<double> time_s = table_.quantity(row, Time, Dimension::Time)) {
      point.time_s = *time_s;
    } else {
      point.time_s = table_.positive(row, Time);
      without_unit_.push_back(points_.size());
    }
    if (!precision) {
      without_precision_.push_back(points_.size());
    }
    points_.push_back(std::move(point));
  }

  /// Units lie a factor of 1000 apart, so only one makes the times those of a GPU.
  void settle_unit() {
    if (without_unit_.empty()) {
      return;
    }
    double log_ratios = 0;
    for (const std::size_t index : without_unit_) {
      Gemm gemm = points_[index].gemm;
      gemm.precision = Precision::Bf16;
      log_ratios += std::log10(gemm_time_s(reading_.node(), gemm) / points_[index].time_s);
    }
    for (const char* unit : {"s", "ms", "us", "ns"}) {
      const double unit_s = parse_quantity(fmt::format("1{}", unit), Dimension::Time);
      if (std::abs(log_ratios / static_cast<double>(without_unit_.size()) - std::log10(unit_s)) < 1) {
        reading_.note(fmt::format("its times have no unit, and only {} make them those of a GPU", unit));
        for (const std::size_t index : without_unit_) {
          points_[index].time_s *= unit_s;
        }
        return;
      }
    }
    reading_.refuse(points_[without_unit_.front()].origin.line,
                    "the times have no unit. Put it in the heading, as in 'time_ms'");
  }

  void settle_precision() {
    if (without_precision_.empty()) {
      return;
    }
    const std::optional<Precision> precision = precision_named(reading_.hint("--precision").value_or(""));
    if (!precision && reading_.node().fp8_flops > 0) {
      reading_.refuse(points_[without_precision_.front()].origin.line,
                      "the table does not say whether this is bf16 or fp8. Say which with --precision");
    }
    for (const std::size_t index : without_precision_) {
      points_[index].gemm.precision = precision.value_or(Precision::Bf16);
    }
  }

  const FileReading& reading_;
  NumberTable table_;
  std::vector<GemmPoint> points_;
  /// Positions in `points_`.
  std::vector<std::size_t> without_unit_;
  std::vector<std::size_t> without_precision_;
};

/// Ours, with sizes in bytes; or aiconfigurator's, with sizes in elements, times in ms and nodes filled in
/// turn.
class CollectiveTable {
 public:
  CollectiveTable(std::string_view text, const FileReading& reading)
      : reading_(reading), table_(text, columns(), reading) {}

  void read() const {
    for (const CsvRow& row : table_.rows()) {
      const std::optional<CollectiveOp> op = op_named(row.cells[Op]);
      if (!op) {
        reading_.skip(row.line, fmt::format("rows of {}, which no workload uses", quote(row.cells[Op])));
        continue;
      }
      reading_.check_gpu(row.cells[Device]);
      const int ranks = table_.whole(row, Gpus);
      reading_.add_collective(
          {.origin = reading_.at(row.line), .op = *op, .bytes = bytes(row), .time_s = time_s(row)}, ranks,
          nodes(row, ranks));
    }
  }

 private:
  enum Column : std::uint8_t { Op, Gpus, Time, Bytes, Nodes, Elements, Type, Device };

  static const std::vector<CsvColumn>& columns() {
    static const std::vector<CsvColumn> wanted = {{{"op", "opname"}},
                                                  {{"gpus", "numgpus", "ranks"}},
                                                  time_column(true),
                                                  {{"bytes", "size"}, false},
                                                  {{"nodes", "numnodes"}, false},
                                                  {{"messagesize"}, false},
                                                  {{"nccldtype"}, false},
                                                  {{"device"}, false}};
    return wanted;
  }

  static bool is_aiconfigurator(const CsvRow& row) {
    return !row.cells[Type].empty() && row.cells[Bytes].empty();
  }

  [[nodiscard]] double bytes(const CsvRow& row) const {
    if (is_aiconfigurator(row)) {
      const std::optional<double> each = element_bytes(row.cells[Type]);
      if (!each) {
        table_.refuse(row, Type, fmt::format("{} is not a type of NCCL's", quote(row.cells[Type])));
      }
      return *each * table_.positive(row, Elements, 1e14);
    }
    if (row.cells[Bytes].empty() && !row.cells[Elements].empty()) {
      table_.refuse(row, Elements, "this may count bytes or elements. Name it 'bytes', or add 'nccl_dtype'");
    }
    const bool bare = parse_number(table_.plain(row, Bytes)).has_value();
    if (bare && !table_.unit(Bytes).empty() && table_.unit(Bytes) != "b" && table_.unit(Bytes) != "bytes") {
      table_.refuse(row, Bytes, "give bytes, or put the unit in each cell, as in 64MiB");
    }
    return bare ? table_.positive(row, Bytes, 1e15)
                : table_.quantity(row, Bytes, Dimension::Size).value_or(0);
  }

  [[nodiscard]] double time_s(const CsvRow& row) const {
    const std::optional<double> given_s = table_.quantity(row, Time, Dimension::Time);
    if (!given_s && !is_aiconfigurator(row)) {
      table_.refuse(row, Time, "it has no unit. Put it in the heading, as in 'time_us'");
    }
    return given_s ? *given_s : table_.positive(row, Time) * 1e-3;
  }

  [[nodiscard]] int nodes(const CsvRow& row, int ranks) const {
    if (!row.cells[Nodes].empty()) {
      return table_.whole(row, Nodes);
    }
    if (is_aiconfigurator(row)) {
      return (ranks + reading_.node().gpus - 1) / reading_.node().gpus;
    }
    const std::optional<int> given = reading_.count_hint("--nodes");
    if (!given) {
      reading_.refuse(row.line, "on how many nodes did this run? Add a column 'nodes', or say with --nodes");
    }
    return *given;
  }

  const FileReading& reading_;
  NumberTable table_;
};

}  // namespace

void read_gemm_table(std::string_view text, const FileReading& reading) { GemmTable(text, reading).read(); }

void read_collective_table(std::string_view text, const FileReading& reading) {
  CollectiveTable(text, reading).read();
}

void read_step_table(std::string_view text, const FileReading& reading) {
  const std::vector<CsvColumn>& columns = step_columns();
  const NumberTable table(text, columns, reading);
  for (const CsvRow& row : table.rows()) {
    StepRow step{.origin = reading.at(row.line)};
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const std::string& name = columns[column].names.front();
      if (!row.cells[column].empty()) {
        step.cells[name] = table.plain(row, column);
      }
      if (!table.unit(column).empty()) {
        step.units[name] = table.unit(column);
      }
    }
    for (const std::string name : {"stack", "precision"}) {
      if (const auto given = step.cells.contains(name) ? std::nullopt : reading.hint("--" + name)) {
        step.cells[name] = *given;
      }
    }
    reading.found().steps.push_back(std::move(step));
  }
}

}  // namespace fleetdrill

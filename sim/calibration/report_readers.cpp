// Two reports that are made for people: nvbandwidth's matrices, and the tables of Azure's benchmarking guide.
#include <algorithm>
#include <cmath>
#include <map>

#include "models/core/numbers.hpp"
#include "sim/calibration/readers.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using Words = std::vector<std::string_view>;

/// Only the tests in which one copy has its path to itself, in one direction.
std::optional<CopyPath> path_of_test(std::string_view test) {
  static const std::map<std::string_view, CopyPath> paths = {
      {"host_to_device_memcpy", CopyPath::HostToDevice},
      {"device_to_host_memcpy", CopyPath::DeviceToHost},
      {"device_to_device_memcpy_read", CopyPath::PeerToPeer},
      {"device_to_device_memcpy_write", CopyPath::PeerToPeer}};
  const auto found = paths.find(test.substr(0, test.rfind('_')));
  return found == paths.end() ? std::nullopt : std::optional(found->second);
}

/// The rates in a row of a matrix. Its diagonal is 0.00 or N/A, and the heading has no decimals.
std::vector<double> rates_in(const Words& words) {
  std::vector<double> rates;
  if (words.empty() || !std::ranges::all_of(words.front(), is_digit)) {
    return rates;
  }
  for (const std::string_view word : words) {
    const double rate = parse_number(word).value_or(0);
    if (word.find('.') != std::string_view::npos && rate > 1e-6 && rate < 1e6) {
      rates.push_back(rate * 1e9);
    }
  }
  return rates;
}

/// Sizes are powers of two, with labels that are rounded in either base: "65K", "33M", "1G".
std::optional<double> size_of_label(std::string_view label) {
  const std::size_t power = label.empty() ? 0 : std::string_view("KMG").find(label.back()) + 1;
  const double count = power == 0 ? 0 : parse_number(label.substr(0, label.size() - 1)).value_or(0);
  if (count < 1 || count > 1024) {
    return std::nullopt;
  }
  return std::exp2(std::round(std::log2(count)) + 10 * static_cast<double>(power));
}

class AzureReport {
 public:
  explicit AzureReport(const FileReading& reading) : reading_(reading) {}

  void read_line(std::string_view text, int line) {
    if (text.starts_with('#')) {
      section_ = ascii_lowercase(text);
      precision_.reset();
    } else if (text.starts_with('|')) {
      Words cells = words_of(trim_blanks(text), "|");
      std::ranges::transform(cells, cells.begin(), trim_blanks);
      read_row(cells, line);
    } else {
      for (const std::string_view word : words_of(text, " ,.")) {
        precision_ = precision_named(word) ? precision_named(word) : precision_;
      }
    }
  }

 private:
  [[nodiscard]] bool in(std::string_view title) const { return section_.find(title) != std::string::npos; }

  void read_row(const Words& cells, int line) const {
    if (cells.size() == 2 && cells[0] == "GPU") {
      reading_.check_gpu(cells[1]);
    }
    const auto number = [&](std::size_t index) {
      const double value = parse_number(cells[index]).value_or(0);
      return value > 1e-6 && value < 1e9 ? value : 0;
    };
    const double figure = cells.size() < 2 ? 0 : number(cells.size() - 1);
    if (figure == 0 || in("specifications")) {
      return;
    }
    const std::optional<double> bytes = size_of_label(cells[0]);
    if (in("gemm") && cells.size() == 4 && precision_ && std::min({number(0), number(1), number(2)}) >= 1) {
      // They are timed after thousands of warm-up runs.
      reading_.found().gemms.push_back({reading_.at(line),
                                        {number(0), number(1), number(2), *precision_},
                                        2 * number(0) * number(1) * number(2) / (figure * 1e12),
                                        GpuLoad::Sustained});
    } else if (in("hbm")) {
      reading_.add_memory_rate(line, figure * 1e12);
    } else if (in("nccl") && cells.size() == 2 && bytes) {
      const int ranks = reading_.node().gpus;
      const double factor = bus_factor(CollectiveOp::AllReduce, static_cast<std::size_t>(ranks));
      if (figure < 1) {
        reading_.skip(line, "bus bandwidths with too few digits to give a time");
      } else {
        reading_.add_collective(
            {.origin = reading_.at(line), .bytes = *bytes, .time_s = *bytes * factor / (figure * 1e9)}, ranks,
            1);
      }
    } else {
      reading_.skip(line, "figures on which no parameter depends");
    }
  }

  const FileReading& reading_;
  std::string section_;
  std::optional<Precision> precision_;
};

}  // namespace

void read_nvbandwidth(std::string_view text, const FileReading& reading) {
  std::string_view test;
  int line = 0;
  for (const std::string_view each : lines_of(text)) {
    ++line;
    const Words words = words_of(each);
    const std::vector<double> rates = rates_in(words);
    if (words.size() > 2 && words[0] == "Device" && words[1].ends_with(':')) {
      const std::string_view name(words[2].begin(), words.back().end());
      reading.check_gpu(name.substr(0, name.find(" (")));
    } else if (words.size() == 2 && words[0] == "Running") {
      test = words[1];
    } else if (!words.empty() && words[0] == "SUM") {
      test = {};
    } else if (!test.empty() && !rates.empty()) {
      const std::optional<CopyPath> path = path_of_test(test);
      if (!path) {
        reading.skip(line, "rows of tests other than single copies in one direction");
        continue;
      }
      for (const double rate : rates) {
        reading.found().bandwidths.push_back({reading.at(line), *path, rate});
      }
    }
  }
}

void read_azure_report(std::string_view text, const FileReading& reading) {
  AzureReport report(reading);
  int line = 0;
  for (const std::string_view each : lines_of(text)) {
    report.read_line(each, ++line);
  }
}

}  // namespace fleetdrill

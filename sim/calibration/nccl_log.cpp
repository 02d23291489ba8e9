#include "sim/calibration/nccl_log.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "models/core/numbers.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using Words = std::span<const std::string_view>;

/// Time, two bandwidths and the errors.
constexpr std::size_t result_columns = 4;

/// A launcher's prefix ends in a colon, which a wide size touches.
std::vector<std::string_view> cells_of(std::string_view line) { return words_of(line, " \t:"); }

bool is_count(std::string_view word) {
  constexpr std::size_t most_digits = 15;
  return !word.empty() && word.size() <= most_digits && std::ranges::all_of(word, is_digit);
}

bool is_decimal(std::string_view word) {
  return word.find('.') != std::string_view::npos && parse_number(word);
}

/// From the size on, if the line starts a row: "1024 256 float ...".
std::optional<Words> find_row(Words words) {
  for (std::size_t index = 0; index + 2 < words.size(); ++index) {
    if (is_count(words[index]) && is_count(words[index + 1]) && element_bytes(words[index + 2])) {
      return words.subspan(index);
    }
  }
  return std::nullopt;
}

bool starts_with_results(Words words) {
  return words.size() >= result_columns && parse_number(words[0]) && is_decimal(words[1]) &&
         is_decimal(words[2]) && !is_decimal(words[3]);
}

/// Reads up to the results. Which of the operator and the root are there differs by version and by test.
NcclRow take_row_start(Words& words, int line) {
  NcclRow row{.line = line, .bytes = parse_number(words[0]).value_or(0)};
  const double counted_bytes = parse_number(words[1]).value_or(0) * element_bytes(words[2]).value_or(0);
  row.parts = counted_bytes > 0 ? std::round(row.bytes / counted_bytes) : 1;
  words = words.subspan(3);
  static const std::vector<std::string_view> operators = {"none", "sum", "prod",  "max",
                                                          "min",  "avg", "mulsum"};
  if (!words.empty() && std::ranges::count(operators, words[0]) > 0) {
    row.reduces = words[0] != "none";
    words = words.subspan(1);
  }
  if (!words.empty() && !starts_with_results(words) && (is_count(words[0]) || words[0].starts_with("-1"))) {
    row.has_root = is_count(words[0]);
    words = words.subspan(1);
  }
  return row;
}

class LogSplitter {
 public:
  explicit LogSplitter(const FileReading& reading) : reading_(reading) {}

  void read_line(std::string_view text, int line) {
    const std::vector<std::string_view> words = cells_of(text);
    if (std::optional<Words> rest = find_row(words)) {
      drop_cut_row();
      cut_ = take_row_start(*rest, line);
      finish_row(*rest);
    } else if (!finish_cut_row(words) && !read_comment(text) && !trim_blanks(text).empty()) {
      note_program(text);
      reading_.skip(line, "other output, such as debug lines");
    }
  }

  std::vector<NcclTest> finish() && {
    end_test();
    return std::move(tests_);
  }

 private:
  void drop_cut_row() {
    if (cut_) {
      reading_.skip(cut_->line, "rows that are cut short or garbled");
    }
    cut_.reset();
  }

  void end_test() {
    drop_cut_row();
    if (in_table_) {
      if (!test_.rows.empty()) {
        tests_.push_back(std::move(test_));
      }
      test_ = {};
    }
    in_table_ = false;
  }

  /// With NCCL_DEBUG, a row's results can come lines after its start.
  bool finish_cut_row(Words words) {
    return words.size() >= 2 * result_columns && starts_with_results(words.last(result_columns)) &&
           finish_row(words.last(2 * result_columns));
  }

  bool finish_row(Words results) {
    if (!cut_ || !starts_with_results(results)) {
      return false;
    }
    NcclRow row = *std::exchange(cut_, std::nullopt);
    in_table_ = true;
    row.time_s = parse_number(results[0]).value_or(0) * 1e-6;
    row.algbw = parse_number(results[1]).value_or(0);
    row.busbw = parse_number(results[2]).value_or(0);
    if (row.bytes == 0) {
      reading_.skip(row.line, "rows of size 0");
    } else if (row.time_s <= 0 ||
               std::abs(row.bytes / row.time_s / 1e9 - row.algbw) > 0.01 + 0.02 * row.algbw) {
      reading_.skip(row.line, "rows whose time and algbw disagree");
    } else {
      // Old versions print the largest rounding error here, and new ones a count.
      if (is_count(results[3]) && results[3] != "0") {
        reading_.warn("nccl-tests found wrong results, so a GPU or a link may be bad");
      }
      test_.rows.push_back(row);
    }
    return true;
  }

  /// A shell's echo of the command, for versions that do not name their test.
  void note_program(std::string_view text) {
    if (text.find("_perf") == std::string_view::npos) {
      return;
    }
    const std::vector<std::string_view> words = words_of(text, " \t/\"'");
    for (std::size_t index = 0; index + 1 < words.size(); ++index) {
      if (words[index].ends_with("_perf") && words[index + 1].starts_with('-') && !in_table_) {
        test_.program = words[index];
      }
    }
  }

  bool read_comment(std::string_view text) {
    const std::size_t mark = text.find('#');
    if (mark == std::string_view::npos) {
      return false;
    }
    const std::vector<std::string_view> words = words_of(text.substr(mark + 1));
    const std::string_view first = words.empty() ? "" : words.front();
    if (first == "Rank") {
      end_test();
      read_rank(words);
    } else if (first == "Collective" && words.size() > 3 && words[2] == "starting:") {
      end_test();
      test_ = {.program = std::string(words[3])};
    } else if (first == "Using") {
      end_test();
      test_.hosts.clear();
    } else if (first == "nThread" || first == "size" || first == "Avg") {
      end_test();
    }
    return true;
  }

  /// "Rank 0 Group 0 Pid 25 on HOST device 0 [0x10] NVIDIA H100 80GB HBM3".
  void read_rank(Words words) {
    const auto on = std::ranges::find(words, "on");
    if (words.end() - on < 2 || (words.size() > 3 && words[2] == "Group" && words[3] != "0")) {
      return;
    }
    test_.hosts.emplace_back(on[1]);
    const auto bus = std::ranges::find_if(on, words.end(), [](auto word) { return word.ends_with(']'); });
    if (test_.hosts.size() == 1 && words.end() - bus > 1) {
      reading_.check_gpu({bus[1].begin(), words.back().end()});
    }
  }

  const FileReading& reading_;
  std::vector<NcclTest> tests_;
  NcclTest test_;
  bool in_table_ = false;
  /// A row that still waits for its results.
  std::optional<NcclRow> cut_;
};

}  // namespace

bool is_nccl_log(std::string_view text) {
  return std::ranges::any_of(lines_of(text), [](std::string_view line) {
    if (line.find("(elements)") != std::string_view::npos && line.find('#') != std::string_view::npos &&
        line.find("(us)") != std::string_view::npos) {
      return true;
    }
    const std::vector<std::string_view> words = cells_of(line);
    std::optional<Words> row = find_row(words);
    return row && take_row_start(*row, 0).bytes > 0 && starts_with_results(*row);
  });
}

std::vector<NcclTest> split_nccl_log(std::string_view text, const FileReading& reading) {
  LogSplitter splitter(reading);
  int line = 0;
  for (const std::string_view each : lines_of(text)) {
    splitter.read_line(each, ++line);
  }
  return std::move(splitter).finish();
}

}  // namespace fleetdrill

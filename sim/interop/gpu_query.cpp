#include "sim/interop/gpu_query.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/csv_splitter.hpp"
#include "sim/files/number_style.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

/// In the order of preference. The first is nvidia-smi's own, and the others are what people add.
constexpr std::array<std::string_view, 4> host_fields = {"hostname", "host", "node", "nodename"};
constexpr std::array<std::string_view, 3> identity_fields = {"pcibusid", "index", "uuid"};
constexpr std::array<std::string_view, 7> failures = {"nvidia-smi has failed",
                                                      "failed to initialize nvml",
                                                      "unable to determine",
                                                      "no devices were found",
                                                      "command not found",
                                                      "exited with exit code",
                                                      "ssh: "};

/// nvidia-smi puts every excuse for a value in brackets, as in "[N/A]" and "[Not Supported]".
bool has_no_value(std::string_view cell) {
  constexpr std::array<std::string_view, 8> words = {"", "n/a", "na", "#n/a", "nan", "null", "-", "\\n"};
  return (cell.starts_with('[') && cell.ends_with(']')) ||
         std::ranges::count(words, ascii_lowercase(cell)) > 0;
}

/// Removes the "node12: " that pdsh and clush put before a line, and returns the name.
std::string take_host_prefix(std::string_view& line) {
  const std::size_t end = line.find(": ");
  if (end == std::string_view::npos ||
      line.substr(0, end).find_first_of(" \t\";|") != std::string_view::npos ||
      line.find(',') < std::min(end, line.find('['))) {
    return "";
  }
  std::string host(line.substr(0, end));
  line.remove_prefix(end + 2);
  return host;
}

std::vector<std::string> cells_of_line(std::string_view line, char delimiter) {
  std::optional<CsvRow> row = CsvSplitter(line, delimiter).next();
  return row ? std::move(row->cells) : std::vector<std::string>();
}

std::string unit_of_heading(std::string_view heading) {
  const std::size_t bracket = heading.find_first_of("[(");
  heading.remove_prefix(bracket == std::string_view::npos ? heading.size() : bracket + 1);
  return std::string(trim_blanks(heading.substr(0, heading.find_first_of("])"))));
}

class QueryReader {
 public:
  QueryReader(const ImportFile& file, const std::set<std::string>& more, ImportAccount& account)
      : file_(file), more_(more), account_(account), wanted_(more) {
    for (const std::string_view field : {model_field, driver_field, firmware_field}) {
      wanted_.emplace(field);
    }
  }

  std::vector<QueriedGpu> read() && {
    const std::string text = file_.read();
    for (const std::string_view line : lines_of(text)) {
      ++line_;
      read_line(trim_blanks(line));
    }
    if (columns_.empty() && gpus_.empty()) {
      file_.reject(0,
                   "found no header with driver_version or vbios_version. Make the file with 'nvidia-smi "
                   "--query-gpu=index,name,driver_version,vbios_version --format=csv', without 'noheader'");
    }
    settle_numbers();
    return std::move(gpus_);
  }

 private:
  struct Column {
    std::size_t position = 0;
    std::string unit;
  };

  void skip(std::string_view why) { account_.skip(why, file_.name, line_); }

  void read_line(std::string_view line) {
    if (line.find_first_not_of(",;|\t\" ") == std::string_view::npos) {
      return;
    }
    const std::string lower = ascii_lowercase(line);
    const auto says = [&](std::string_view words) { return lower.find(words) != std::string::npos; };
    std::string host = take_host_prefix(line);
    if (line.starts_with('#')) {
      skip("a comment");
    } else if (says("driver/library version mismatch")) {
      gpus_.push_back({.file = &file_, .line = line_, .host = std::move(host), .is_mismatch = true});
    } else if (std::ranges::any_of(failures, says)) {
      skip("an error message in place of a GPU, which is therefore not checked");
    } else if (!read_header(line)) {
      read_row(line, std::move(host));
    }
  }

  /// Each host may repeat it, and a file may hold several queries.
  bool read_header(std::string_view line) {
    if (line == header_) {
      return true;
    }
    const auto is_checked = [this](const std::string& cell) {
      const std::string key = query_field_key(cell);
      return key != model_field && wanted_.contains(key);
    };
    const std::string letters = letters_and_digits(line);
    const auto is_named = [&](const std::string& key) { return letters.find(key) != std::string::npos; };
    if (std::ranges::none_of(wanted_, is_named)) {
      return false;
    }
    for (const char delimiter : {',', ';', '\t', '|'}) {
      if (const std::vector<std::string> cells = cells_of_line(line, delimiter);
          std::ranges::any_of(cells, is_checked)) {
        header_ = line;
        delimiter_ = delimiter;
        place_columns(cells);
        return true;
      }
    }
    return false;
  }

  void place_columns(const std::vector<std::string>& cells) {
    columns_.clear();
    width_ = cells.size();
    while (cells[width_ - 1].empty()) {
      --width_;
    }
    most_cells_ = cells.size();
    for (std::size_t position = 0; position < width_; ++position) {
      const std::string key = query_field_key(cells[position]);
      const bool is_new =
          columns_.try_emplace(key, Column{position, unit_of_heading(cells[position])}).second;
      if (!is_new && wanted_.contains(key)) {
        file_.reject(line_, fmt::format("the header has {} twice; remove one", quote(cells[position])));
      }
    }
  }

  [[nodiscard]] std::string value_in(const std::vector<std::string>& cells, std::string_view key) const {
    const auto column = columns_.find(std::string(key));
    const bool is_there = column != columns_.end() && !has_no_value(cells[column->second.position]);
    return is_there ? cells[column->second.position] : "";
  }

  void read_row(std::string_view line, std::string host) {
    const std::vector<std::string> cells = cells_of_line(line, delimiter_);
    if (columns_.empty() || cells.size() < width_) {
      skip(columns_.empty() ? "text before the header" : "fewer cells than the header has");
      return;
    }
    if (std::any_of(cells.begin() + static_cast<std::ptrdiff_t>(std::min(most_cells_, cells.size())),
                    cells.end(), [](const std::string& cell) { return !cell.empty(); })) {
      file_.reject(line_,
                   fmt::format("the row has {} cells and the header {}; put a value that holds {} in quotes",
                               cells.size(), width_, quote({&delimiter_, 1})));
    }
    const std::string driver = value_in(cells, driver_field);
    if (!driver.empty() && !is_digit(driver.front())) {
      skip("no version in the column driver_version");
      return;
    }
    QueriedGpu gpu{.file = &file_, .line = line_, .host = std::move(host)};
    for (const std::string_view field : host_fields) {
      gpu.host = gpu.host.empty() ? value_in(cells, field) : gpu.host;
    }
    for (const std::string_view field : identity_fields) {
      gpu.identity = gpu.identity.empty() ? value_in(cells, field) : gpu.identity;
    }
    for (const std::string& key : wanted_) {
      if (const auto column = columns_.find(key); column != columns_.end()) {
        const std::string value = value_in(cells, key);
        const bool lacks_unit = !value.empty() && is_digit(value.back()) && !column->second.unit.empty();
        gpu.fields[key] = lacks_unit ? value + " " + column->second.unit : value;
      }
    }
    if (std::ranges::all_of(gpu.fields, [](const auto& field) { return field.second.empty(); })) {
      skip("a row with no value that could be checked");
      return;
    }
    gpus_.push_back(std::move(gpu));
  }

  /// Only a value with a unit is surely a number: "1.500" alone may be a version.
  void settle_numbers() {
    NumberStyle style(delimiter_);
    const auto for_each_number = [this](const auto& visit) {
      for (QueriedGpu& gpu : gpus_) {
        for (auto& [key, value] : gpu.fields) {
          if (more_.contains(key) && !value.empty() && is_digit(value.front()) &&
              value.find(' ') != std::string::npos) {
            line_ = gpu.line;
            visit(value);
          }
        }
      }
    };
    for_each_number([&](const std::string& value) { style.observe(value); });
    try {
      for_each_number([&](std::string& value) { value = style.plain(value); });
    } catch (const InputError& error) {
      file_.reject(line_, error.what());
    }
  }

  const ImportFile& file_;
  const std::set<std::string>& more_;
  ImportAccount& account_;
  std::set<std::string> wanted_;
  std::size_t line_ = 0;
  std::string header_;
  char delimiter_ = ',';
  /// Up to the header's last heading, and with the empty ones after it.
  std::size_t width_ = 0;
  std::size_t most_cells_ = 0;
  std::map<std::string, Column> columns_;
  std::vector<QueriedGpu> gpus_;
};

}  // namespace

std::string query_field_key(std::string_view heading) {
  return letters_and_digits(heading.substr(0, heading.find_first_of("[(")));
}

std::optional<std::pair<double, std::string>> query_quantity(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view unit = trim_blanks(text.substr(static_cast<std::size_t>(end - text.data())));
  const bool is_unit =
      std::ranges::all_of(unit, [](char letter) { return is_letter(letter) || letter == '%'; });
  return error == std::errc() && std::isfinite(number) && is_unit
             ? std::optional(std::pair(number, ascii_lowercase(unit)))
             : std::nullopt;
}

std::vector<QueriedGpu> read_gpu_query(const ImportFile& file, const std::set<std::string>& more,
                                       ImportAccount& account) {
  return QueryReader(file, more, account).read();
}

}  // namespace fleetdrill

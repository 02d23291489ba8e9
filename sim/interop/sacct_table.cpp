#include "sim/interop/sacct_table.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/csv_splitter.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using enum SacctField;
using Cells = std::vector<std::string>;

/// Where a field has two names, the first that a file has is read.
constexpr std::array<std::pair<std::string_view, SacctField>, 20> headings = {{
    {"jobid", Id},
    {"jobidraw", Id},
    {"state", State},
    {"submit", Submit},
    {"eligible", Eligible},
    {"start", Start},
    {"end", End},
    {"elapsed", Elapsed},
    {"elapsedraw", ElapsedRaw},
    {"timelimit", Timelimit},
    {"timelimitraw", TimelimitRaw},
    {"alloctres", AllocTres},
    {"reqtres", ReqTres},
    {"allocgres", AllocGres},
    {"reqgres", AllocGres},
    {"nnodes", Nodes},
    {"allocnodes", Nodes},
    {"account", Account},
    {"user", User},
    {"partition", Partition},
}};

bool is_word_letter(char letter) { return is_letter(letter) || is_digit(letter); }

/// So that "Job ID" and "job_id" are "jobid".
std::string plain_heading(std::string_view cell) {
  std::string word = ascii_lowercase(cell);
  std::erase_if(word, [](char letter) { return !is_word_letter(letter); });
  return word;
}

bool is_ruling(std::string_view line) {
  return line.find('-') != std::string_view::npos && line.find_first_not_of("- ") == std::string_view::npos;
}

/// How the lines of one table are cut into cells.
class SacctLayout {
 public:
  /// No value unless the line is a header.
  static std::optional<SacctLayout> of(std::string_view line, std::string_view next_line) {
    if (ascii_lowercase(line).find("job") == std::string::npos) {
      return std::nullopt;
    }
    if (is_ruling(next_line)) {
      if (SacctLayout aligned(line, "", next_line); aligned.is_usable()) {
        return aligned;
      }
    }
    // With `--delimiter` it is whatever follows the first heading.
    const auto* const from = std::ranges::find_if_not(line, is_word_letter);
    const std::string first_gap(from, std::find_if(from, line.end(), is_word_letter));
    for (const std::string& delimiter :
         {first_gap, std::string("|"), std::string(","), std::string(";"), std::string("\t")}) {
      if (delimiter.find_first_of("\" ") != std::string::npos || delimiter.empty()) {
        continue;
      }
      if (SacctLayout parted(line, delimiter, ""); parted.is_usable()) {
        return parted;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_aligned() const { return delimiter_.empty(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::optional<std::size_t> position_of(std::size_t field) const {
    return positions_.at(field);
  }

  [[nodiscard]] Cells split(std::string_view line) const {
    Cells cells;
    if (is_aligned()) {
      for (const auto& [first, length] : spans_) {
        cells.emplace_back(trim_blanks(line.substr(std::min(first, line.size()), length)));
      }
      return cells;
    }
    // sacct quotes nothing, but a spreadsheet does.
    if (delimiter_.size() == 1 && (delimiter_ != "|" || line.starts_with('"'))) {
      return CsvSplitter(line, delimiter_.front()).next().value_or(CsvRow()).cells;
    }
    for (std::size_t first = 0; first <= line.size();) {
      const std::size_t end = std::min(line.find(delimiter_, first), line.size());
      cells.emplace_back(trim_blanks(line.substr(first, end - first)));
      first = end + delimiter_.size();
    }
    return cells;
  }

 private:
  SacctLayout(std::string_view header, std::string delimiter, std::string_view ruling)
      : delimiter_(std::move(delimiter)) {
    for (std::size_t first = ruling.find('-'); first != std::string_view::npos;) {
      const std::size_t end = std::min(ruling.find(' ', first), ruling.size());
      spans_.emplace_back(first, end - first);
      first = ruling.find('-', end);
    }
    Cells cells = split(header);
    while (!cells.empty() && cells.back().empty()) {
      cells.pop_back();
    }
    width_ = cells.size();
    for (const auto& [name, field] : headings) {
      std::optional<std::size_t>& position = positions_.at(static_cast<std::size_t>(field));
      if (const auto found = std::ranges::find(cells, name, plain_heading);
          !position && found != cells.end()) {
        position = found - cells.begin();
      }
    }
  }

  [[nodiscard]] bool is_usable() const { return positions_.front().has_value() && width_ > 1; }

  /// Empty for aligned columns, which have spans instead: each a first character and a length.
  std::string delimiter_;
  std::vector<std::pair<std::size_t, std::size_t>> spans_;
  std::size_t width_ = 0;
  std::array<std::optional<std::size_t>, std::tuple_size_v<decltype(SacctRow::cells)>> positions_;
};

bool means_nothing(const std::string& cell) {
  constexpr std::array<std::string_view, 6> words = {"unknown", "none", "invalid", "n/a", "na", "(null)"};
  return std::ranges::count(words, ascii_lowercase(cell)) > 0;
}

SacctRow row_of(const ImportFile& file, std::size_t line, const SacctLayout& layout, Cells cells) {
  SacctRow row{&file, line};
  for (std::size_t field = 0; field < row.cells.size(); ++field) {
    if (const std::optional<std::size_t> position = layout.position_of(field);
        position && !means_nothing(cells[*position])) {
      row.cells.at(field) = std::move(cells[*position]);
    }
  }
  return row;
}

/// In aligned columns sacct ends what does not fit with a plus sign.
void refuse_cut_cells(const SacctRow& row) {
  for (std::size_t field = 0; field < row.cells.size(); ++field) {
    if (row.cells.at(field).ends_with('+') && static_cast<SacctField>(field) != State) {
      row.file->reject(row.line, fmt::format("sacct has cut {} short; run it again with --parsable2",
                                             quote(row.cells.at(field))));
    }
  }
}

}  // namespace

std::size_t read_sacct_rows(const ImportFile& file, ImportAccount& account, std::vector<SacctRow>& rows) {
  const std::string text = file.read();
  const std::vector<std::string_view> lines = lines_of(text);
  std::optional<SacctLayout> layout;
  std::size_t steps = 0;
  for (std::size_t line = 1; line <= lines.size(); ++line) {
    const std::string_view content = lines[line - 1];
    if (content.find_first_not_of(" \t,;|") == std::string_view::npos || is_ruling(content)) {
      continue;
    }
    Cells cells = layout ? layout->split(content) : Cells();
    const std::size_t id_place = layout ? *layout->position_of(0) : 0;
    if (id_place >= cells.size() || cells[id_place].empty() || !is_digit(cells[id_place].front())) {
      // The output of several calls may follow each other.
      if (std::optional<SacctLayout> next =
              SacctLayout::of(content, line < lines.size() ? lines[line] : "")) {
        layout = std::move(next);
      } else {
        account.skip("neither a header nor a job", file.name, line);
      }
    } else if (cells[id_place].find('.') != std::string::npos) {
      ++steps;
      account.skip("a step within a job", file.name, line);
    } else if (cells.size() < layout->width() ||
               !std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(layout->width()), cells.end(),
                            std::mem_fn(&std::string::empty))) {
      account.skip("not as many cells as the header has; a --delimiter that no job's name holds would help",
                   file.name, line);
    } else {
      rows.push_back(row_of(file, line, *layout, std::move(cells)));
      if (layout->is_aligned()) {
        refuse_cut_cells(rows.back());
      }
    }
  }
  if (!layout) {
    file.reject(0, "found no header with JobID. Run sacct with --parsable2, and without --noheader");
  }
  return steps;
}

}  // namespace fleetdrill

#include "sim/interop/slurm_topology.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/files/text.hpp"
#include "sim/interop/plain_text.hpp"

namespace fleetdrill {
namespace {

/// In all lists together: eight mentions of each of 262,144 nodes.
constexpr std::size_t most_slurm_names = 2'097'152;
constexpr std::size_t longest_slurm_name = 253;

[[noreturn]] void refuse_as_too_many(std::size_t most) {
  throw InputError(fmt::format("it brings the names over the limit; {} more would fit", most));
}

/// What stands between brackets. A range has as many digits as its first number.
std::vector<std::string> expand_ranges(std::string_view ranges, std::size_t most) {
  std::vector<std::string> numbers;
  for (std::size_t start = 0; start <= ranges.size();) {
    const std::string_view piece = ranges.substr(start, ranges.find(',', start) - start);
    start += piece.size() + 1;
    const std::size_t dash = piece.find('-');
    const std::string_view first = trim_blanks(piece.substr(0, dash));
    const auto low = parse_number<std::uint64_t>(first);
    const auto high = dash == std::string_view::npos
                          ? low
                          : parse_number<std::uint64_t>(trim_blanks(piece.substr(dash + 1)));
    if (!low || !high || *low > *high || first.size() > longest_slurm_name) {
      throw InputError(fmt::format("{} is not a number or a rising range, as in [0-3,7]", quote(piece)));
    }
    if (*high - *low >= most - numbers.size()) {
      refuse_as_too_many(most);
    }
    for (std::uint64_t offset = 0; offset <= *high - *low; ++offset) {
      numbers.push_back(fmt::format("{:0{}}", *low + offset, first.size()));
    }
  }
  return numbers;
}

/// Takes one expression, up to a comma or a blank outside brackets.
std::vector<std::string> take_expression(std::string_view& list, std::size_t most) {
  std::vector<std::string> names = {""};
  while (!list.empty() && list.find_first_of(", \t") != 0) {
    const std::size_t close = list.front() == '[' ? list.find(']') : 0;
    if (close == std::string_view::npos || list.front() == ']') {
      throw InputError("its brackets do not match");
    }
    const std::size_t length = close > 0 ? close + 1 : std::min(list.find_first_of("[], \t"), list.size());
    const std::vector<std::string> endings = close > 0 ? expand_ranges(list.substr(1, close - 1), most)
                                                       : std::vector{std::string(list.substr(0, length))};
    list.remove_prefix(length);
    if (names.size() * endings.size() > most) {
      refuse_as_too_many(most);
    }
    if (names.back().size() + endings.back().size() > longest_slurm_name) {
      throw InputError(fmt::format("a name has more than {} characters", longest_slurm_name));
    }
    std::vector<std::string> longer;
    longer.reserve(names.size() * endings.size());
    for (const std::string& name : names) {
      std::ranges::transform(endings, std::back_inserter(longer),
                             [&](const auto& end) { return name + end; });
    }
    names = std::move(longer);
  }
  return names;
}

/// Up to the next blank that is neither in quotes nor in brackets.
std::string_view take_setting_value(std::string_view& rest) {
  if (rest.starts_with('"') && rest.find('"', 1) != std::string_view::npos) {
    const std::string_view value = rest.substr(1, rest.find('"', 1) - 1);
    rest.remove_prefix(value.size() + 2);
    return value;
  }
  std::size_t length = 0;
  for (bool in_brackets = false; length < rest.size(); ++length) {
    const char letter = rest[length];
    in_brackets = letter == '[' || (in_brackets && letter != ']');
    if ((letter == ' ' || letter == '\t') && !in_brackets) {
      break;
    }
  }
  const std::string_view value = rest.substr(0, length);
  rest.remove_prefix(length);
  return value;
}

class SlurmTopologyReader {
 public:
  explicit SlurmTopologyReader(ImportAccount& account) : account_(account) {}

  void read(const ImportFile& file) {
    const std::string text = as_plain_text(file.read());
    file_ = &file;
    std::string joined;
    std::size_t number = 0;
    for (std::string_view line : lines_of(text)) {
      line_ = joined.empty() ? number + 1 : line_;
      ++number;
      line = line.substr(0, line.find('#'));
      const std::string_view trimmed = trim_blanks(line);
      // A line that goes on after a comma may be indented.
      joined += joined.empty() || joined.ends_with(',') ? trimmed
                                                        : line.substr(0, line.find_last_not_of(" \t") + 1);
      if (joined.ends_with('\\')) {
        joined.pop_back();
      } else {
        read_line(trim_blanks(std::exchange(joined, {})));
      }
    }
    read_line(trim_blanks(joined));
  }

  std::vector<SlurmTopologyEntry> take() { return std::move(entries_); }

 private:
  [[noreturn]] void reject(std::string_view why) const { file_->reject(line_, why); }

  /// By their keys in lower case.
  [[nodiscard]] std::map<std::string, std::string_view> read_settings(std::string_view rest) const {
    const std::vector<std::string> keys = {"SwitchName", "Switches",  "Nodes",
                                           "LinkSpeed",  "BlockName", "BlockSizes"};
    std::map<std::string, std::string_view> settings;
    while (!(rest = trim_blanks(rest)).empty()) {
      const std::size_t equals = rest.find('=');
      if (equals == std::string_view::npos) {
        reject(fmt::format("{} is not KEY=VALUE, such as Nodes=gpu[01-32]{}", quote(rest),
                           rest.starts_with('-') ? ". topology.yaml cannot be read" : ""));
      }
      const std::string_view key = trim_blanks(rest.substr(0, equals));
      const std::string lower = ascii_lowercase(key);
      if (std::ranges::count(keys, lower, ascii_lowercase) == 0) {
        reject(fmt::format("unknown key {}. {}", quote(key), suggest(key, keys)));
      }
      rest = trim_blanks(rest.substr(equals + 1));
      if (!settings.emplace(lower, take_setting_value(rest)).second) {
        reject(fmt::format("{} is given twice", quote(key)));
      }
    }
    return settings;
  }

  std::vector<std::string> read_list(const std::map<std::string, std::string_view>& settings,
                                     const char* key) {
    const auto found = settings.find(key);
    if (found == settings.end()) {
      return {};
    }
    try {
      std::vector<std::string> names = expand_slurm_names(found->second, most_slurm_names - names_);
      names_ += names.size();
      return names;
    } catch (const InputError& error) {
      reject(fmt::format("the list {}: {}", quote(found->second), error.what()));
    }
  }

  void read_line(std::string_view line) {
    if (line.empty()) {
      return;
    }
    if (ascii_lowercase(line.substr(0, line.find_first_of(" \t"))) == "include") {
      account_.warn("an Include is not followed; name that file on the command line too", file_->name, line_);
      account_.skip("an Include", file_->name, line_);
      return;
    }
    const auto settings = read_settings(line);
    if (settings.size() == 1 && settings.contains("blocksizes")) {
      account_.skip("BlockSizes, which guides Slurm's placement and says nothing of cables", file_->name,
                    line_);
      return;
    }
    const bool is_block = settings.contains("blockname");
    if (is_block == settings.contains("switchname") || settings.contains("blocksizes") ||
        (is_block && settings.contains("switches"))) {
      reject("expected SwitchName with Nodes or Switches, or BlockName with Nodes");
    }
    if (!entries_.empty() && entries_.front().is_block != is_block) {
      reject("the file has both switches and blocks, but Slurm reads only one of the two forms");
    }
    if (settings.contains("linkspeed")) {
      account_.assume("LinkSpeed has no unit, and is not used", file_->name, line_);
    }
    const std::string_view name = settings.at(is_block ? "blockname" : "switchname");
    if (name.empty()) {
      reject("the name is empty");
    }
    entries_.push_back({std::string(name), is_block, read_list(settings, "nodes"),
                        read_list(settings, "switches"), file_, line_});
  }

  ImportAccount& account_;
  const ImportFile* file_ = nullptr;
  std::size_t line_ = 0;
  std::size_t names_ = 0;
  std::vector<SlurmTopologyEntry> entries_;
};

}  // namespace

std::vector<SlurmTopologyEntry> read_slurm_topology(const std::vector<ImportFile>& files,
                                                    ImportAccount& account) {
  SlurmTopologyReader reader(account);
  for (const ImportFile& file : files) {
    reader.read(file);
  }
  std::vector<SlurmTopologyEntry> entries = reader.take();
  if (std::ranges::all_of(entries, [](const SlurmTopologyEntry& entry) { return entry.nodes.empty(); })) {
    files.front().reject(0, "it names no nodes: no line has SwitchName or BlockName with Nodes");
  }
  return entries;
}

std::vector<std::string> expand_slurm_names(std::string_view list, std::size_t most) {
  std::vector<std::string> names;
  while (!list.empty()) {
    if (list.find_first_of(", \t") == 0) {
      list.remove_prefix(1);
    } else {
      std::ranges::move(take_expression(list, most - names.size()), std::back_inserter(names));
    }
  }
  return names;
}

}  // namespace fleetdrill

#include "sim/interop/ib_dump.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"
#include "sim/interop/plain_text.hpp"

namespace fleetdrill {
namespace {

constexpr std::uint64_t highest_ib_port = 255;

/// Data rates of one lane in Gb/s, after the line code. Up to FDR they are below the rates in their names.
constexpr std::array<std::pair<std::string_view, double>, 9> ib_lane_rates = {{{"SDR", 2},
                                                                               {"DDR", 4},
                                                                               {"QDR", 8},
                                                                               {"FDR10", 10},
                                                                               {"FDR", 13.64},
                                                                               {"EDR", 25},
                                                                               {"HDR", 50},
                                                                               {"NDR", 100},
                                                                               {"XDR", 200}}};

/// Lines of the dump that hold nothing of use: identifiers, and the headings of `--grouping`.
constexpr std::array<std::string_view, 9> idle_starts = {
    "#", "vendid=", "devid=", "switchguid=", "caguid=", "rtguid=", "Chassis ", "Non-Chassis", "Hostname:"};

std::string_view take_ib_word(std::string_view& text) {
  text = trim_blanks(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  return word;
}

bool take_start(std::string_view& text, std::string_view start) {
  text = trim_blanks(text);
  const bool found = text.starts_with(start);
  text.remove_prefix(found ? start.size() : 0);
  return found;
}

std::optional<std::string_view> take_quoted(std::string_view& text) {
  const std::size_t end = take_start(text, "\"") ? text.find('"') : std::string_view::npos;
  if (end == std::string_view::npos || end == 0) {
    return std::nullopt;
  }
  const std::string_view quoted = text.substr(0, end);
  text.remove_prefix(end + 1);
  return quoted;
}

/// Such as "[3]", "[1](e09d7303007a4bd8)" or "[13][ext 6]".
std::optional<IbDump::End> take_port(std::string_view& text) {
  const std::optional<std::uint64_t> port = take_start(text, "[") ? take_ib_number(text, 10) : std::nullopt;
  if (!port || *port > highest_ib_port || !take_start(text, "]")) {
    return std::nullopt;
  }
  if (take_start(text, "[ext ") && !(take_ib_number(text, 10) && take_start(text, "]"))) {
    return std::nullopt;
  }
  IbDump::End end{.port = static_cast<int>(*port)};
  if (take_start(text, "(")) {
    end.port_guid = take_ib_number(text, 16).value_or(0);
    take_start(text, ")");
  }
  return end;
}

/// What follows a line's '#'. A description may itself hold quotes.
struct IbComment {
  explicit IbComment(std::string_view text) : after(text) {
    const std::size_t first = text.find('"');
    const std::size_t last = text.rfind('"');
    if (first != last) {
      before = text.substr(0, first);
      description = trim_blanks(text.substr(first + 1, last - first - 1));
      after = text.substr(last + 1);
    }
  }

  std::string_view before;
  std::string_view description;
  std::string_view after;
};

void read_speed(std::string_view words, IbDump::Link& link) {
  for (std::string_view word = take_ib_word(words); !word.empty(); word = take_ib_word(words)) {
    std::string_view rest = word;
    const std::uint64_t lanes = take_ib_number(rest, 10).value_or(0);
    if (lanes == 0 || lanes > 12 || !(take_start(rest, "x") || take_start(rest, "X"))) {
      continue;
    }
    for (const auto& [name, lane_gbps] : ib_lane_rates) {
      if (rest == name) {
        link.speed = fmt::format("{}x{}", lanes, name);
        link.bytes_per_s = static_cast<double>(lanes) * lane_gbps * 1e9 / 8;
      }
    }
  }
}

class IbDumpReader {
 public:
  explicit IbDumpReader(ImportAccount& account) : account_(account) {}

  void read(const ImportFile& file) {
    const std::string text = as_plain_text(file.read());
    const std::size_t links_before = link_lines_;
    current_.reset();
    line_ = {&file, 0};
    for (const std::string_view line : lines_of(text)) {
      ++line_.number;
      read_line(trim_blanks(line));
    }
    if (link_lines_ == links_before) {
      file.reject(0, current_ ? "it lists no links, so it was cut short or no port was up"
                              : "this is not what 'ibnetdiscover' prints: no line starts with 'Switch' or "
                                "'Ca'. Run it without options such as -p and -l");
    }
  }

  IbDump take() { return std::move(dump_); }

 private:
  [[noreturn]] void reject(std::string_view why) const { line_.file->reject(line_.number, why); }

  void read_line(std::string_view line) {
    if (line.empty() ||
        std::ranges::any_of(idle_starts, [&](std::string_view start) { return line.starts_with(start); })) {
      return;
    }
    if (take_start(line, "sysimgguid=")) {
      system_guid_ = take_ib_number(line, 16).value_or(0);
    } else if (line.size() > 1 && line[0] == '[' && is_digit(line[1])) {
      read_link(line);
    } else if (!read_record(line)) {
      account_.skip("not part of an ibnetdiscover dump", line_.file->name, line_.number);
    }
  }

  std::size_t device_with_id(std::string_view id, std::string_view description) {
    const auto [entry, is_new] = positions_.try_emplace(std::string(id), dump_.devices.size());
    if (is_new) {
      IbDump::Device device{.id = std::string(id), .description = std::string(description), .line = line_};
      device.kind = id.starts_with("S-") ? IbDump::Kind::Switch : IbDump::Kind::Adapter;
      device.kind = id.starts_with("R-") ? IbDump::Kind::Router : device.kind;
      device.guid = ib_number_after(id, "-", 16).value_or(0);
      dump_.devices.push_back(std::move(device));
    }
    return entry->second;
  }

  bool read_record(std::string_view line) {
    constexpr std::array<std::string_view, 3> kinds = {"Switch", "Ca", "Rt"};
    std::string_view rest = line;
    const auto* kind = std::ranges::find(kinds, take_ib_word(rest));
    rest = trim_blanks(rest);
    if (kind == kinds.end() || !take_ib_number(rest, 10)) {
      return false;
    }
    const std::optional<std::string_view> id = take_quoted(rest);
    if (!id) {
      reject(fmt::format("{} has no id in quotes; was the dump cut short?", quote(line)));
    }
    const std::string_view description = IbComment(rest).description;
    current_ = device_with_id(*id, description);
    IbDump::Device& device = dump_.devices[*current_];
    device.kind = static_cast<IbDump::Kind>(kind - kinds.begin());
    // An adapter with a port on each of two subnets is in both their dumps.
    if (device.has_record && device.kind == IbDump::Kind::Switch) {
      reject(fmt::format("the switch {} is already listed in {}, line {}. Give one dump of each subnet",
                         quote(*id), device.line.file->name, device.line.number));
    }
    device.description = description.empty() ? device.description : std::string(description);
    device.system_guid = std::exchange(system_guid_, 0);
    device.has_record = true;
    device.line = line_;
    return true;
  }

  void read_link(std::string_view line) {
    std::string_view rest = line;
    std::optional<IbDump::End> near = take_port(rest);
    const std::optional<std::string_view> id = near ? take_quoted(rest) : std::nullopt;
    std::optional<IbDump::End> far = id ? take_port(rest) : std::nullopt;
    if (!far) {
      reject(fmt::format("{} is no whole link, such as [1] \"S-0002c903007b78b0\"[3]", quote(line)));
    }
    if (!current_) {
      reject("this link comes before any 'Switch' or 'Ca' line; is the dump's start missing?");
    }
    const IbComment comment(rest);
    near->device = *current_;
    near->lid = ib_number_after(comment.before, "lid ", 10).value_or(0);
    far->device = device_with_id(*id, comment.description);
    far->lid = ib_number_after(comment.after, "lid ", 10).value_or(0);
    IbDump::Link link{.ends = {*near, *far}, .lines = {line_}};
    read_speed(comment.after, link);
    add_link(std::move(link));
    ++link_lines_;
  }

  void add_link(IbDump::Link link) {
    const auto key = [](const IbDump::End& end) { return std::pair(end.device, end.port); };
    if (key(link.ends[0]) == key(link.ends[1])) {
      account_.skip("a port that is looped to itself", line_.file->name, line_.number);
      return;
    }
    const std::size_t near = links_by_port_.try_emplace(key(link.ends[0]), dump_.links.size()).first->second;
    const std::size_t far = links_by_port_.try_emplace(key(link.ends[1]), dump_.links.size()).first->second;
    if (near != far) {
      const IbLine& other = dump_.links[std::min(near, far)].lines.front();
      reject(
          fmt::format("one of this link's ports has another cable in {}, line {}. If the fabric changed "
                      "during the scan, run ibnetdiscover again",
                      other.file->name, other.number));
    }
    if (near == dump_.links.size()) {
      dump_.links.push_back(std::move(link));
      return;
    }
    IbDump::Link& known = dump_.links[near];
    for (const IbDump::End& end : link.ends) {
      IbDump::End& same = known.ends[key(known.ends[0]) == key(end) ? 0 : 1];
      same.port_guid = std::max(same.port_guid, end.port_guid);
      same.lid = std::max(same.lid, end.lid);
    }
    merge_speed(known, link);
    known.lines.push_back(line_);
  }

  void merge_speed(IbDump::Link& known, const IbDump::Link& link) {
    if (link.bytes_per_s == 0 || link.bytes_per_s == known.bytes_per_s) {
      return;
    }
    if (known.bytes_per_s > 0) {
      account_.assume("a link whose ends give different speeds has the lower", line_.file->name,
                      line_.number);
    }
    if (known.bytes_per_s == 0 || link.bytes_per_s < known.bytes_per_s) {
      known.speed = link.speed;
      known.bytes_per_s = link.bytes_per_s;
    }
  }

  ImportAccount& account_;
  IbDump dump_;
  IbLine line_;
  std::size_t link_lines_ = 0;
  /// For the next record.
  std::uint64_t system_guid_ = 0;
  std::optional<std::size_t> current_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::map<std::pair<std::size_t, int>, std::size_t> links_by_port_;
};

}  // namespace

IbDump read_ib_dump(const std::vector<ImportFile>& files, ImportAccount& account) {
  IbDumpReader reader(account);
  for (const ImportFile& file : files) {
    reader.read(file);
  }
  return reader.take();
}

std::optional<std::uint64_t> take_ib_number(std::string_view& text, int base) {
  const std::size_t start = base == 16 && text.starts_with("0x") ? 2 : 0;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + start, text.data() + text.size(), number, base);
  if (error != std::errc()) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<std::uint64_t> ib_number_after(std::string_view text, std::string_view word, int base) {
  const std::size_t position = text.find(word);
  if (position == std::string_view::npos) {
    return std::nullopt;
  }
  text.remove_prefix(position + word.size());
  return take_ib_number(text, base);
}

}  // namespace fleetdrill

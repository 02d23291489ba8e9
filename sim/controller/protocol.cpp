#include "sim/controller/protocol.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/telemetry/watch.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

using enum ParamType;

/// Whole numbers are exact up to here.
constexpr Range any_id{.high = 0x1p53};

/// In the order of `ControllerCommand`. Each title is the command's `kind`.
const std::vector<Section>& command_sections() {
  static const Section common{"", "", {{"kind", Text, "Which command it is"}}};
  static const std::vector<Section> sections = [] {
    const Param cause{"cause", Integer, "The id of the message that is the evidence", "", any_id};
    const Param of{"of", Nested, "A name, a pattern, or a list of those"};
    std::vector<Section> all = {
        {"act",
         "",
         {{"actions", Nested, "A list of actions"},
          {"node", Text, "A node's name"},
          {"cable", Text, "A cable's name"},
          {"job", Text, "A job's name"},
          {"needs_spare", Boolean, "Cordon a job's working node only while there is a spare", "false"},
          {"name", Text, "What the timeline calls the decision"},
          cause}},
        {"route",
         "",
         {{"route", Integer, "Its id in a 'routes' message", "", any_id},
          {"via", Nested, "Switches and cables that it must cross"},
          {"weights", Nested, "From switches and cables to their weights"},
          cause}},
        {"timer",
         "",
         {{"name", Text, "The timer's name"},
          {"at_s", Number, "When it first rings"},
          {"every_s", Number, "How often it rings", "", {.low = 0.1}}}},
        {"sample",
         "",
         {{"signal", Choice, "What to read", "", {}, names_of(signal_specs)},
          of,
          {"window_s", Number, "How far back a counter counts", "", positive},
          {"above", Number, "Only the values above this"},
          {"below", Number, "Only the values below this"}}},
        {"nodes", "", {of}},
        {"jobs", "", {}},
        {"cables", "", {of}},
        {"routes", "", {of, {"choices", Boolean, "Also list the hops that it could take", "false"}}},
    };
    for (Section& section : all) {
      section.shared = &common;
    }
    return all;
  }();
  return sections;
}

}  // namespace

const Section& controller_reply_section() {
  static const Section section{"reply",
                               "",
                               {{"id", Integer, "That of the message which it answers", "", any_id},
                                {"commands", Nested, "A list of commands"}}};
  return section;
}

const Section& controller_greeting_section() {
  static const Section section{"reply to hello",
                               "",
                               {{"protocol", Integer, "The version that the controller speaks", "", any_id},
                                {"watches", Nested, "A list of watches"},
                                {"signals", Nested, "The signals that it will sample"},
                                {"notices", Nested, "The notices that it wants"}},
                               &controller_reply_section()};
  return section;
}

std::pair<ControllerCommand, Fields> read_controller_command(const Input& command) {
  static const std::vector<std::string> kinds = [] {
    std::vector<std::string> titles;
    std::ranges::transform(command_sections(), std::back_inserter(titles), &Section::title);
    return titles;
  }();
  const std::size_t kind = command.kind(kinds);
  return {static_cast<ControllerCommand>(kind), Fields(command, command_sections()[kind])};
}

const std::string& read_controller_name(const Input& name) {
  constexpr std::size_t longest = 64;
  const std::string& text = name.text();
  const auto is_allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '_' || letter == '-' || (letter & 0x80) != 0;
  };
  if (text.empty() || text.size() > longest || !std::ranges::all_of(text, is_allowed)) {
    name.reject(
        fmt::format("{} cannot be a name: use up to {} letters, digits, '-' and '_'", quote(text), longest));
  }
  return text;
}

Value map_of_entries(std::vector<std::pair<std::string, Value>> entries) {
  std::ranges::sort(entries, {}, &std::pair<std::string, Value>::first);
  Value map = Value::map();
  for (auto& [key, value] : entries) {
    map.set(key, std::move(value));
  }
  return map;
}

}  // namespace fleetdrill

#include "viz/viewer/program/view_options.hpp"

#include <array>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/record/record.hpp"
#include "viz/viewer/viewer.hpp"

namespace fleetdrill {
namespace {

constexpr int largest_side = 8192;

struct ViewFlag {
  std::string_view name;
  std::string_view value;
  std::string_view help;
};

/// In the order in which those that say what to show are applied.
constexpr std::array<ViewFlag, 15> flags = {{
    {"--screenshot", "PNG", "Write one picture and exit, with no window shown"},
    {"--view", "NAME", "explore (default), compare, results or what-if"},
    {"--policy", "NAME", "The policy to show. Default: the baseline"},
    {"--section", "N", "Of the results, counted from 1"},
    {"--beside", "NAME", "The policy beside it in a comparison"},
    {"--incident", "N", "Select the Nth costliest incident"},
    {"--part", "NAME", "Select a part, such as east/node3, and open the map there"},
    {"--from", "TIME", "The start of the time that lanes and charts show"},
    {"--to", "TIME", "Its end"},
    {"--time", "TIME", "The cursor, such as 2d6h or 50%"},
    {"--colour", "NAME", "Of the map: health (default), utilisation or jobs"},
    {"--theme", "NAME", "dark (default) or light"},
    {"--size", "WxH", "Of the window, before scaling. Default: 1600x950"},
    {"--scale", "FACTOR", "From 0.5 to 4. Default: the screen's, or 1 for a screenshot"},
    {"--status", "FILE", "Keep what is shown in this file, as JSON, for scripts"},
}};

template <typename Number>
Number read_number(std::string_view text, Number least, Number most) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number || *number < least || *number > most) {
    throw InputError(fmt::format("{} is not a number from {} to {}", quote(text), least, most));
  }
  return *number;
}

template <typename Names>
std::size_t read_choice(const std::string& word, const Names& names) {
  const std::vector<std::string> choices(names.begin(), names.end());
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) {
    throw InputError(fmt::format("there is no {}. {}", quote(word), suggest(word, choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

double read_moment_s(const std::string& text, double duration_s) {
  const double time_s = text.ends_with('%') ? parse_quantity(text, Dimension::Share) * duration_s
                                            : parse_quantity(text, Dimension::Time);
  if (time_s < 0 || time_s > duration_s) {
    throw InputError(fmt::format("{} is outside the run, which lasts {}", quote(text),
                                 format_quantity(duration_s, Dimension::Time)));
  }
  return time_s;
}

void set_option(ViewOptions& options, std::string_view flag, const std::string& value) {
  if (flag == "--screenshot") {
    options.screenshot = value;
  } else if (flag == "--status") {
    options.status = value;
  } else if (flag == "--theme") {
    options.is_light = read_choice(value, std::array{"dark", "light"}) == 1;
  } else if (flag == "--scale") {
    options.scale = read_number(value, 0.5, 4.0);
  } else if (flag == "--size") {
    const std::size_t cross = value.find('x');
    if (cross == std::string::npos) {
      throw InputError(fmt::format("{} is no size such as 1600x950", quote(value)));
    }
    options.width = read_number(value.substr(0, cross), static_cast<int>(Viewer::least_width), largest_side);
    options.height =
        read_number(value.substr(cross + 1), static_cast<int>(Viewer::least_height), largest_side);
  } else {
    options.first_view[std::string(flag)] = value;
  }
}

std::size_t read_policy(const std::string& name, const Study& study) {
  std::vector<std::string> names(study.policies.size());
  std::ranges::transform(study.policies, names.begin(), &StudyPolicy::name);
  return read_choice(name, names);
}

void show_time(ViewerState& state, std::string_view flag, const std::string& value) {
  Playhead& playhead = state.playhead;
  const double time_s = read_moment_s(value, playhead.duration_s());
  const AxisRange window_s = playhead.window_s();
  if (flag == "--time") {
    playhead.seek(time_s);
    return;
  }
  const AxisRange wanted =
      flag == "--from" ? AxisRange{time_s, window_s.high} : AxisRange{window_s.low, time_s};
  if (wanted.low >= wanted.high) {
    throw InputError(fmt::format("{} leaves no time to show", quote(value)));
  }
  playhead.show(wanted.low, wanted.high);
  playhead.seek(std::clamp(playhead.time_s(), wanted.low, wanted.high));
}

void show(ViewerState& state, std::string_view flag, const std::string& value) {
  PolicyScene& scene = *state.scenes[state.policy];
  if (flag == "--view") {
    state.page = static_cast<ViewerPage>(read_choice(value, viewer_page_names));
  } else if (flag == "--section") {
    state.section = read_number<std::size_t>(value, 1, 4 + scene.policy.first.tables.size()) - 1;
  } else if (flag == "--colour") {
    state.colouring = static_cast<MapColouring>(read_choice(value, map_colouring_names));
  } else if (flag == "--policy") {
    state.show_policy(read_policy(value, *state.study));
  } else if (flag == "--beside") {
    state.rival = read_policy(value, *state.study);
    if (state.rival == state.policy) {
      throw InputError(fmt::format("{} is the policy that is shown already", quote(value)));
    }
  } else if (flag == "--incident") {
    if (scene.chains().empty()) {
      throw InputError("the run has no incident");
    }
    state.select_chain(
        scene,
        scene.policy.first.chains.by_cost[read_number<std::size_t>(value, 1, scene.chains().size()) - 1]);
  } else if (flag == "--part") {
    const std::optional<ShownPart> part = scene.policy.fleet->find(value);
    if (!part) {
      throw InputError(fmt::format("the fleet has no part {}. Names are such as {}", quote(value),
                                   quote(scene.policy.fleet->name_of({ShownKind::Node, 0}))));
    }
    state.reveal(scene, *part);
  } else {
    show_time(state, flag, value);
  }
}

template <typename Work>
void blaming(std::string_view flag, const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
}

}  // namespace

std::string view_usage() {
  std::string text =
      "Usage: fleetdrill-view DIR [OPTION...]\n\n"
      "Shows the record that 'fleetdrill run' or 'fleetdrill compare' stored with --out DIR.\n"
      "In the window, ? lists the keys.\n\n";
  for (const ViewFlag& flag : flags) {
    text += fmt::format("  {:<19}{}\n", fmt::format("{} {}", flag.name, flag.value), flag.help);
  }
  return text + "  --help, --version\n";
}

ViewOptions read_view_options(const std::vector<std::string>& arguments) {
  ViewOptions options;
  for (std::size_t next = 0; next < arguments.size();) {
    const std::string& word = arguments[next++];
    if (word == "--help" || word == "-h" || word == "--version") {
      (word == "--version" ? options.wants_version : options.wants_help) = true;
      return options;
    }
    if (!word.starts_with('-')) {
      if (!options.folder.empty()) {
        throw InputError(
            fmt::format("give one folder, not both {} and {}", quote(options.folder.string()), quote(word)));
      }
      options.folder = word;
      continue;
    }
    const std::string name = word.substr(0, word.find('='));
    std::array<std::string_view, flags.size()> names;
    std::ranges::transform(flags, names.begin(), &ViewFlag::name);
    const ViewFlag& flag = flags.at(read_choice(name, names));
    if (name == word && next == arguments.size()) {
      throw InputError(fmt::format("{} needs a value: {} {}", name, name, flag.value));
    }
    const std::string value = name == word ? arguments[next++] : word.substr(name.size() + 1);
    blaming(name, [&] { set_option(options, name, value); });
  }
  if (options.folder.empty()) {
    throw InputError("name the folder of a record, as in 'fleetdrill-view study'; --help says more");
  }
  if (std::error_code ignored; options.folder.filename() == record_file_name &&
                               !std::filesystem::is_directory(options.folder, ignored)) {
    options.folder = options.folder.has_parent_path() ? options.folder.parent_path() : ".";
  }
  return options;
}

void apply_first_view(const ViewOptions& options, ViewerState& state) {
  for (const ViewFlag& flag : flags) {
    if (const auto given = options.first_view.find(std::string(flag.name));
        given != options.first_view.end()) {
      blaming(flag.name, [&] { show(state, flag.name, given->second); });
    }
  }
}

}  // namespace fleetdrill

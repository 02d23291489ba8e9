#include "sim/studies/grid.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/json_writer.hpp"

namespace fleetdrill {
namespace {

/// The lines that points gave, in the order in which they first came.
class SharedLines {
 public:
  void take(std::size_t point, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      const auto [known, is_new] = positions_.emplace(line, entries_.size());
      if (is_new) {
        entries_.push_back({.line = line, .first_point = point});
      }
      ++entries_[known->second].points;
    }
  }

  [[nodiscard]] std::vector<std::string> told(const ScenarioGrid& grid) const {
    std::vector<std::string> lines;
    for (const auto& [line, first_point, points] : entries_) {
      const std::string others = points > 1 ? fmt::format(" and {} more", points - 1) : "";
      lines.push_back(
          points >= grid.size() ? line : fmt::format("{} (at {}{})", line, grid.label(first_point), others));
    }
    return lines;
  }

 private:
  struct Entry {
    std::string line;
    std::size_t first_point = 0;
    std::size_t points = 0;
  };

  std::map<std::string, std::size_t> positions_;
  std::vector<Entry> entries_;
};

/// A policy's `set` comes last, so its rows would bear values that they were not played with.
std::vector<std::string> overruled_paths(const Value& tree, const std::vector<GridSetting>& settings) {
  std::vector<std::string> warnings;
  const Value* policies = tree.find("policies");
  for (std::size_t index = 0; policies != nullptr && index < policies->keys().size(); ++index) {
    const Value* set = policies->items()[index].find("set");
    for (const std::string& own : set != nullptr ? set->keys() : std::vector<std::string>()) {
      for (const auto& [path, value] : settings) {
        if ((*path + ".").starts_with(own + ".")) {
          warnings.push_back(fmt::format("--vary: {} has no effect under the policy {}, which sets {} itself",
                                         quote(*path), quote(policies->keys()[index]), quote(own)));
        }
      }
    }
  }
  return warnings;
}

}  // namespace

ScenarioGrid::ScenarioGrid(Value base, std::filesystem::path folder, std::vector<GridAxis> axes)
    : base_(std::move(base)), folder_(std::move(folder)), axes_(std::move(axes)) {
  std::set<std::string> paths;
  for (const GridAxis& axis : axes_) {
    for (const VariedPath& varied : axis) {
      if (varied.path == "seed") {
        throw InputError("--vary: 'seed' cannot be varied; --seed and --seeds choose the seeds");
      }
      if (!paths.insert(varied.path).second) {
        throw InputError(fmt::format("--vary: {} is varied twice", quote(varied.path)));
      }
    }
    size_ *= axis.front().values.size();
    if (size_ > most_grid_points) {
      throw InputError(fmt::format("--vary: with {} the grid has {} points, and the limit is {}",
                                   quote(axis.front().path), size_, most_grid_points));
    }
  }
}

std::vector<GridSetting> ScenarioGrid::settings(std::size_t point) const {
  ensure(point < size_, "a point lies in its grid");
  std::vector<GridSetting> settings;
  std::size_t stride = size_;
  for (const GridAxis& axis : axes_) {
    const std::size_t steps = axis.front().values.size();
    stride /= steps;
    for (const VariedPath& varied : axis) {
      settings.push_back({&varied.path, &varied.values[point / stride % steps]});
    }
  }
  return settings;
}

std::string ScenarioGrid::label(std::size_t point) const {
  std::string label;
  for (const auto& [path, value] : settings(point)) {
    label += fmt::format("{}{}={}", label.empty() ? "" : ", ", *path, text_or_json(*value));
  }
  return label;
}

Value ScenarioGrid::settings_value(std::size_t point) const {
  Value map = Value::map();
  for (const auto& [path, value] : settings(point)) {
    map.set(*path, *value);
  }
  return map;
}

Value ScenarioGrid::tree(std::size_t point) const {
  // An object goes in before the keys inside it, which it would otherwise wipe out.
  std::vector<GridSetting> outer_first = settings(point);
  std::ranges::stable_sort(outer_first, {},
                           [](const GridSetting& one) { return std::ranges::count(*one.path, '.'); });
  Value tree = base_;
  for (const auto& [path, value] : outer_first) {
    set_path(tree, *path, *value);
  }
  return tree;
}

Scenario ScenarioGrid::scenario(std::size_t point) const {
  try {
    return read_scenario(tree(point), folder_);
  } catch (const InputError& error) {
    reject(point, error.what());
  }
}

Findings ScenarioGrid::check_all(const std::function<void(std::size_t, const Scenario&)>& visit) const {
  SharedLines warnings;
  SharedLines notes;
  Findings findings;
  for (std::size_t point = 0; point < size_; ++point) {
    const Scenario read = scenario(point);
    if (point == 0) {
      findings.assumptions = read.findings.assumptions;
    }
    warnings.take(point, read.findings.warnings);
    warnings.take(point, overruled_paths(tree(point), settings(point)));
    notes.take(point, read.findings.notes);
    try {
      if (visit) {
        visit(point, read);
      }
    } catch (const InputError& error) {
      reject(point, error.what());
    }
  }
  findings.warnings = warnings.told(*this);
  findings.notes = notes.told(*this);
  return findings;
}

void ScenarioGrid::reject(std::size_t point, const std::string& cause) const {
  throw InputError(axes_.empty() ? cause : fmt::format("at {}: {}", label(point), cause));
}

const Scenario& GridCursor::at(std::size_t point) {
  if (!scenario_ || point != point_) {
    scenario_.reset();
    scenario_ = grid_->scenario(point);
    point_ = point;
  }
  return *scenario_;
}

}  // namespace fleetdrill

#include "cli/plan_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/cost_text.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_rows = 40;
constexpr std::size_t most_listed = 5;
constexpr std::size_t widest_value = 44;

class PlanText {
 public:
  PlanText(const ScenarioGrid& grid, const PlanStudy& study) : grid_(grid), study_(study) {}

  [[nodiscard]] std::string render() const {
    const std::string caveats = cost_caveats(study_.designs[study_.best.value_or(0)].cost);
    return answer() + margins() + undecided() + "\n" + table() + invalid() +
           (caveats.empty() ? "" : "\n" + paragraph(caveats));
  }

 private:
  /// The path's last parts, as few as tell it from the others.
  [[nodiscard]] std::string short_name(const std::string& path) const {
    for (std::size_t dot = path.rfind('.'); dot != std::string::npos && dot > 0;
         dot = path.rfind('.', dot - 1)) {
      const std::string_view tail = std::string_view(path).substr(dot);
      if (std::ranges::count_if(grid_.settings(0),
                                [&](const GridSetting& one) { return one.path->ends_with(tail); }) == 1) {
        return path.substr(dot + 1);
      }
    }
    return path;
  }

  /// Of an object, only the keys in which the path's values differ.
  [[nodiscard]] std::string value_text(const GridSetting& setting) const {
    Value shown = *setting.value;
    for (const GridAxis& axis : grid_.axes()) {
      const auto varied = std::ranges::find(axis, *setting.path, &VariedPath::path);
      for (const std::string& key : setting.value->keys()) {
        const auto has_the_same = [&](const Value& other) {
          return other.find(key) != nullptr && to_json(*other.find(key)) == to_json(*shown.find(key));
        };
        if (varied != axis.end() && varied->values.size() > 1 &&
            std::ranges::all_of(varied->values, has_the_same)) {
          shown.erase(key);
        }
      }
    }
    return text_or_json(shown);
  }

  [[nodiscard]] std::string label(std::size_t point) const {
    std::vector<std::string> settings;
    for (const GridSetting& setting : grid_.settings(point)) {
      settings.push_back(fmt::format("{}={}", short_name(*setting.path), value_text(setting)));
    }
    return settings.empty() ? "the scenario as it is" : fmt::format("{}", fmt::join(settings, ", "));
  }

  static std::string check_text(const PlannedDesign& design, const DesignCheck& check) {
    return fmt::format("{}{}: {}", check.expectation,
                       design.results.size() > 1 ? " under " + check.policy : "", check.finding);
  }

  static std::string worst_check(const PlannedDesign& design) {
    return check_text(design, *std::ranges::max_element(design.checks, {}, &DesignCheck::ruling));
  }

  [[nodiscard]] std::string answer() const {
    if (!study_.best) {
      return paragraph(study_.undecided.empty() ? "No design meets 'expect'."
                                                : "No design is known to meet 'expect'.");
    }
    const PlannedDesign& best = study_.designs[*study_.best];
    std::string text =
        paragraph(fmt::format("The cheapest design {} 'expect': {}",
                              study_.undecided.empty() ? "that meets" : "known to meet", label(best.point)));
    text += paragraph(fmt::format(
        "It costs {} {} over {:g} years{}, and needs {}. On {}:", format_amount(best.cost.total()),
        best.cost.currency, best.cost.years,
        best.cost.placeholder_share() > 0 ? " at placeholder prices" : "",
        format_metric(best.cost.power_w, MetricUnit::Watts), counted(best.checks.front().seeds, "seed")));
    Table checks({Align::Left}, 2);
    for (const DesignCheck& check : best.checks) {
      checks.add({check_text(best, check)});
    }
    return text + checks.render();
  }

  [[nodiscard]] std::string against_best(std::size_t index) const {
    const FleetCost& best = study_.designs[study_.best.value_or(index)].cost;
    const double extra = study_.designs[index].cost.total() - best.total();
    const std::string merit = fmt::format(
        "{} {}", study_.merit.name, format_difference(study_.merit_over_best(index), study_.merit.spec.unit));
    if (std::abs(extra) < 1e-4) {
      return fmt::format("costs the same, and the tie goes by merit: {}", merit);
    }
    return fmt::format(
        "{} {} {}{}, for {}", extra > 0 ? "adds" : "saves", format_amount(std::abs(extra)), best.currency,
        best.total() > 0 ? fmt::format(" ({}%)", format_amount(100 * std::abs(extra) / best.total())) : "",
        merit);
  }

  [[nodiscard]] std::string margins() const {
    std::string text;
    if (study_.next) {
      text += paragraph(fmt::format("The next that meets it, {}, {}.",
                                    label(study_.designs[*study_.next].point), against_best(*study_.next)));
    }
    if (study_.cheaper) {
      const PlannedDesign& cheaper = study_.designs[*study_.cheaper];
      text +=
          paragraph(fmt::format("The next cheaper, {}, {}, but on {} {} {}.", label(cheaper.point),
                                against_best(*study_.cheaper), counted(cheaper.checks.front().seeds, "seed"),
                                cheaper.ruling == Ruling::Fail ? "fails" : "may fail", worst_check(cheaper)));
    }
    return text.empty() ? "" : "\n" + text;
  }

  [[nodiscard]] std::string undecided() const {
    if (study_.undecided.empty()) {
      return "";
    }
    Table list({Align::Left}, 2);
    for (std::size_t index = 0; index < std::min(study_.undecided.size(), most_listed); ++index) {
      const PlannedDesign& design = study_.designs[study_.undecided[index]];
      list.add({fmt::format("{}: {}, on {}", label(design.point), worst_check(design),
                            counted(design.checks.front().seeds, "seed"))});
    }
    return "\n" +
           paragraph(
               fmt::format("INCONCLUSIVE: the seeds cannot tell for {}, which more seeds may decide.",
                           counted(study_.undecided.size(), study_.best ? "cheaper design" : "design"))) +
           list.render();
  }

  [[nodiscard]] std::vector<std::string> row(std::size_t index) const {
    const PlannedDesign& design = study_.designs[index];
    std::vector<std::string> cells;
    for (const GridSetting& setting : grid_.settings(design.point)) {
      cells.push_back(shortened(value_text(setting), widest_value));
    }
    const DesignCheck& worst = *std::ranges::max_element(design.checks, {}, &DesignCheck::ruling);
    std::string verdict = index == study_.best ? "BEST" : std::string(ruling_name(design.ruling));
    verdict += design.ruling == Ruling::Pass ? "" : ": " + worst.metric;
    cells.insert(cells.end(), {format_amount(design.cost.total()),
                               format_estimate(estimate_mean(design.merit), study_.merit.spec.unit),
                               design.on_frontier ? "*" : "", verdict});
    return cells;
  }

  [[nodiscard]] std::string table() const {
    std::vector<std::string> heads;
    for (const GridSetting& setting : grid_.settings(0)) {
      heads.push_back(short_name(*setting.path));
    }
    std::vector<Align> columns(heads.size() + 2, Align::Right);
    columns.insert(columns.end(), 2, Align::Left);
    heads.insert(heads.end(), {"cost", study_.merit.name, "", "expect"});
    Table table(columns, 2);
    table.add(heads);
    std::size_t hidden = 0;
    for (std::size_t index = 0; index < study_.designs.size(); ++index) {
      const bool shown = study_.designs.size() <= most_rows || study_.designs[index].on_frontier ||
                         index == study_.best || index == study_.next || index == study_.cheaper;
      if (shown) {
        table.add(row(index));
      }
      hidden += shown ? 0 : 1;
    }
    return table.render() +
           paragraph(fmt::format(
               "* The frontier: no design as cheap has as good a mean {}, on the {} that all played.{}",
               study_.merit.name, counted(study_.common_seeds, "seed"),
               hidden > 0 ? fmt::format(" --json and --out have {} more.", hidden) : ""));
  }

  [[nodiscard]] std::string invalid() const {
    if (study_.invalid.empty()) {
      return "";
    }
    Table list({Align::Left}, 2);
    for (std::size_t index = 0; index < std::min(study_.invalid.size(), most_listed); ++index) {
      list.add({fmt::format("{}: {}", label(study_.invalid[index].point), study_.invalid[index].cause)});
    }
    return fmt::format("\nLeft out as not valid: {}{}\n{}", counted(study_.invalid.size(), "design"),
                       study_.invalid.size() > most_listed ? "; --json lists them all" : "", list.render());
  }

  const ScenarioGrid& grid_;
  const PlanStudy& study_;
};

}  // namespace

std::string plan_text(const ScenarioGrid& grid, const PlanStudy& study) {
  return PlanText(grid, study).render();
}

}  // namespace fleetdrill

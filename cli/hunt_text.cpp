#include "cli/hunt_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/scenario/hunt_plan.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_ranked = 20;
constexpr std::size_t most_classes = 6;

const std::string& text_of(const HuntedFault& hunted, std::string_view key) {
  return hunted.fault.find(key)->as_text();
}

/// "link_degrade on east/leaf0:spine1 at 1h, for 2h, to 25%", without the key `but`.
std::string fault_text(const HuntedFault& hunted, std::string_view but = "") {
  std::string text = fmt::format("{} on {} at {}", text_of(hunted, "kind"), text_of(hunted, "target"),
                                 text_of(hunted, "at"));
  for (const std::string& key : hunted.fault.keys()) {
    if (key != "kind" && key != "target" && key != "at" && key != but) {
      const Value& value = *hunted.fault.find(key);
      text +=
          fmt::format(", {} {}", key,
                      value.is(Value::Kind::Text) ? value.as_text() : to_json(value, JsonLayout::OneLine));
    }
  }
  return text;
}

std::string expectation_text(const HuntedScenario& hunted, const Judgement& judgement) {
  return judgement.expectation->description +
         (hunted.scenario().variants.size() > 1 ? " under " + judgement.policy : "");
}

std::string finding_text(const HuntedScenario& hunted, const HuntFinding& finding) {
  Table table({Align::Left}, 2);
  for (const HuntedFault& fault : finding.faults) {
    table.add({fault_text(fault) + (fault.moment.empty() ? "" : fmt::format(" ({})", fault.moment))});
  }
  const Judgement& judgement = finding.reading.judgement;
  return table.render() +
         paragraph(fmt::format("Expected {}. With that it is {} on {}; without, {}.",
                               expectation_text(hunted, judgement), describe_finding(judgement),
                               counted(judgement.seeds, "seed"),
                               format_limited(finding.reading.unharmed, *judgement.expectation)));
}

std::string unharmed_text(const HuntedScenario& hunted, const HuntStudy& study) {
  Table table({Align::Left}, 2);
  for (const Judgement& judgement : study.unharmed) {
    if (judgement.ruling == study.ruling) {
      table.add({fmt::format("{}: {}", expectation_text(hunted, judgement), describe_finding(judgement))});
    }
  }
  return paragraph(
             study.ruling == Ruling::Fail
                 ? "'expect' already fails with no hunted fault:"
                 : "INCONCLUSIVE: even with no hunted fault the seeds cannot tell whether 'expect' holds:") +
         table.render();
}

std::string answer_text(const HuntedScenario& hunted, const HuntStudy& study) {
  if (study.found) {
    const std::size_t size = study.found->faults.size();
    return paragraph(fmt::format("BROKEN by {}:", counted(size, "fault"))) +
           finding_text(hunted, *study.found) +
           (size == 1 ? ""
                      : paragraph(study.is_complete() && study.inconclusive_sets == 0
                                      ? "Every smaller set was covered, and none broke it."
                                      : "Each of them is needed, but a smaller set of others may exist."));
  }
  if (!study.nearest) {
    return paragraph("INCONCLUSIVE: 'hunt.runs' were spent before any fault was tried.");
  }
  std::string answer = study.is_complete()
                           ? "No break found. The worst was:"
                           : "No break found before 'hunt.runs' were spent. The worst so far:";
  if (study.inconclusive_sets > 0) {
    answer = fmt::format("INCONCLUSIVE: the seeds cannot tell for {} of faults, such as:",
                         counted(study.inconclusive_sets, "set"));
  }
  return paragraph(answer) + finding_text(hunted, *study.nearest);
}

std::string ranking_text(const HuntStudy& study) {
  Table table({Align::Left, Align::Left, Align::Right, Align::Right, Align::Left, Align::Right, Align::Left},
              2);
  table.add({"fault", "target", "alike", "at", "metric", "value", "margin used"});
  for (std::size_t index = 0; index < std::min(study.ranking.size(), most_ranked); ++index) {
    const auto& [fault, reading, choices] = study.ranking[index];
    const Expectation& expectation = *reading.judgement.expectation;
    std::string damage = fmt::format("{:.0f}%", std::round(100 * reading.damage) + 0.0);
    if (reading.ruling != Ruling::Pass) {
      damage = reading.ruling == Ruling::Fail ? "BREAKS" : "inconclusive";
    }
    table.add({text_of(fault, "kind"), text_of(fault, "target"),
               choices.size() > 1 ? "+" + count_text(choices.size() - 1) : "",
               format_quantity(fault.at_s, Dimension::Time), expectation.metric,
               format_limited(reading.judgement.statistic.value, expectation), damage});
  }
  const std::size_t hidden = study.ranking.size() - std::min(study.ranking.size(), most_ranked);
  return "\nSingle faults, each at its worst time, the worst first\n" + table.render() +
         (hidden > 0 ? fmt::format("  and {} more, which --json lists\n", count_text(hidden)) : "") +
         (study.coverage.front().share < 1
              ? "  'hunt.runs' were spent first, so worse faults or times may be missing.\n"
              : "");
}

std::string thresholds_text(const HuntStudy& study) {
  Table table({Align::Left}, 2);
  for (const auto& [fault, key, holds_at, breaks_at] : study.thresholds) {
    std::string where = fmt::format("does not break it even with '{}' {}", key, holds_at.value_or(""));
    if (breaks_at) {
      where = holds_at ? fmt::format("breaks it from '{}' {}, and not at {}", key, *breaks_at, *holds_at)
                       : fmt::format("breaks it even with '{}' {}", key, *breaks_at);
    }
    table.add({fmt::format("{}: {}", fault_text(fault, key), where)});
  }
  return "\nWhere the worst fault of each entry starts to matter\n" + table.render();
}

std::string coverage_text(const HuntedScenario& hunted, const HuntStudy& study) {
  Table table(std::vector<Align>(4, Align::Right), 2);
  table.add({"faults", "combinations", "sets played", "covered"});
  for (const HuntCoverage& size : study.coverage) {
    table.add({count_text(size.faults),
               size.combinations < 1e12 ? format_amount(std::round(size.combinations))
                                        : fmt::format("{:.1e}", size.combinations),
               count_text(size.played), format_metric(size.share, MetricUnit::Share)});
  }
  std::string text = "\n" +
                     paragraph(fmt::format("The search took {} of {} runs, {} or more for each set",
                                           count_text(study.search_runs), count_text(hunted.plan().runs),
                                           counted(study.seeds_a_set, "seed"))) +
                     table.render();
  std::vector<std::string> moments;
  moments.reserve(study.moments.size());
  for (const auto& [time_s, why] : study.moments) {
    moments.push_back(fmt::format("{} ({})", why, format_quantity(time_s, Dimension::Time)));
  }
  return text + (moments.empty()
                     ? ""
                     : paragraph(fmt::format("Only some times count as covered. For a first fault: {}.",
                                             fmt::join(moments, "; "))));
}

std::string symmetry_text(const HuntedScenario& hunted, const HuntStudy& study) {
  std::vector<HuntClass> classes = study.classes;
  std::erase_if(classes, [](const HuntClass& alike) { return alike.choices.size() < 2; });
  if (classes.empty() && study.classes_tested == 0) {
    return "";
  }
  std::ranges::stable_sort(classes, std::greater(),
                           [](const HuntClass& alike) { return alike.choices.size(); });
  Table table({Align::Left}, 2);
  for (std::size_t index = 0; index < std::min(classes.size(), most_classes); ++index) {
    const HuntChoice& first = hunted.choices()[classes[index].choices.front()];
    table.add({fmt::format("{} on {} and {} more{}",
                           hunted.plan().entries[first.entry].written.find("kind")->as_text(), first.target,
                           count_text(classes[index].choices.size() - 1),
                           classes[index].refuted ? " (refuted)" : "")});
  }
  if (classes.size() > most_classes) {
    table.add({fmt::format("and {} smaller classes, which --json lists", classes.size() - most_classes)});
  }
  return "\n" +
         paragraph("Assumed alike by their place, work and traffic, and sorted again after each fault") +
         table.render() +
         paragraph(fmt::format("A second member was played in {}. It differed in {}{}.",
                               counted(study.classes_tested, "case"),
                               study.classes_refuted > 0 ? count_text(study.classes_refuted) : "none",
                               study.classes_refuted > 0 ? ", where each member then counts alone" : ""));
}

}  // namespace

std::string hunt_text(const HuntedScenario& hunted, const HuntStudy& study) {
  if (study.unharmed_ruling != Ruling::Pass) {
    return unharmed_text(hunted, study);
  }
  return answer_text(hunted, study) + (study.ranking.empty() ? "" : ranking_text(study)) +
         (study.thresholds.empty() ? "" : thresholds_text(study)) + coverage_text(hunted, study) +
         symmetry_text(hunted, study);
}

}  // namespace fleetdrill

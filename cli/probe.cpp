#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/opened_scenario.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/figures.hpp"
#include "sim/studies/probe_study.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_rows = 30;
constexpr std::size_t most_names = 8;

std::string bit_rate(double bytes_per_s) { return format_quantity(bytes_per_s, Dimension::Bandwidth); }

std::string reading(const BadPart& bad, double value) {
  switch (bad.unit) {
    case ProbeUnit::Flops:
      return fmt::format("{:.0f} TFLOP/s", value / 1e12);
    case ProbeUnit::BytesPerS:
      // Networks are rated in bits, and all that is inside a node in bytes.
      return bad.part.gpu().valid() || bad.part.node().valid()
                 ? format_quantity(value, Dimension::Size) + "/s"
                 : bit_rate(value);
    case ProbeUnit::Celsius:
      return fmt::format("{:.0f} °C", value);
    case ProbeUnit::Count:
      break;
  }
  return fmt::format("{:.0f}", value);
}

std::string names(const Topology& topology, const std::vector<Part>& parts) {
  std::string text;
  for (std::size_t index = 0; index < std::min(parts.size(), most_names); ++index) {
    text += (index > 0 ? ", " : "") + name_of(topology, parts[index]);
  }
  return parts.size() > most_names ? fmt::format("{} and {} more", text, parts.size() - most_names) : text;
}

std::string rest_of(std::size_t rows) {
  return rows > most_rows ? fmt::format("  and {} more; --json lists them all\n", rows - most_rows) : "";
}

template <typename Item>
std::span<const Item> first_rows(const std::vector<Item>& items) {
  return std::span(items).first(std::min(items.size(), most_rows));
}

std::string findings(const Topology& topology, const ProbeReport& report) {
  std::string text;
  if (!report.bad.empty()) {
    Table table({Align::Left, Align::Left, Align::Right, Align::Right, Align::Left}, 2);
    table.add({"part", "test", "measured", "expected"});
    for (const BadPart& bad : first_rows(report.bad)) {
      table.add({name_of(topology, bad.part), std::string(bad.test), reading(bad, bad.measured),
                 reading(bad, bad.expected), bad.detail});
    }
    text += "\nBad\n" + table.render() + rest_of(report.bad.size());
  }
  for (const Unresolved& group : first_rows(report.unresolved)) {
    text +=
        "\n" + paragraph(fmt::format("Could not tell apart: {}. At least one is bad: a test got {} of {}.",
                                     names(topology, group.parts), bit_rate(group.measured_bytes_per_s),
                                     bit_rate(group.expected_bytes_per_s)));
  }
  text += rest_of(report.unresolved.size());
  if (!report.untested.empty()) {
    std::vector<Part> cables;
    std::ranges::for_each(report.untested, [&](const Untested& cable) { cables.emplace_back(cable.cable); });
    text += "\n" + paragraph(fmt::format(
                       "Not tested in full, since no sound paths between NICs could fill them: {}.",
                       names(topology, cables)));
  }
  return text;
}

std::string tests_run(const ProbeReport& report) {
  Table table({Align::Left, Align::Right, Align::Right, Align::Right}, 2);
  table.add({"test", "rounds", "measurements", "time"});
  for (const ProbeStage& stage : report.stages) {
    table.add({std::string(stage.test), std::to_string(stage.rounds), std::to_string(stage.measurements),
               format_quantity(stage.takes_s, Dimension::Time)});
  }
  std::vector<std::string_view> uncovered;
  std::ranges::transform(report.choice.uncovered, std::back_inserter(uncovered), defect_name);
  return "\nTests\n" + table.render() +
         paragraph(fmt::format(
             "The node tests cover {} of the likely defects.{}",
             format_quantity(report.choice.coverage, Dimension::Share),
             uncovered.empty() ? "" : fmt::format(" None looks for: {}.", fmt::join(uncovered, ", "))));
}

std::string beside_the_truth(const Topology& topology, const ProbeStudy& study) {
  std::string text = "\n";
  if (study.planted.empty()) {
    text += paragraph("No fault is in place at time 0.");
  } else {
    // What went wrong comes first, in case the table is cut short.
    std::vector<PlantedFault> planted = study.planted;
    std::ranges::stable_sort(planted, std::greater(), &PlantedFault::detection);
    constexpr std::array<std::string_view, 4> outcomes = {
        "found", "nearby: a larger or smaller part was named", "suspected, with others", "MISSED"};
    Table table({Align::Left, Align::Left, Align::Left}, 2);
    for (const PlantedFault& fault : first_rows(planted)) {
      table.add({name_of(topology, fault.part), fault.kind,
                 std::string(outcomes.at(static_cast<std::size_t>(fault.detection)))});
    }
    text += paragraph(
        fmt::format("The faults in place at time 0, which the probe was not told of: {} of {} found",
                    std::ranges::count(planted, Detection::Found, &PlantedFault::detection), planted.size()));
    text += table.render() + rest_of(planted.size());
  }
  return text + paragraph(study.false_findings.empty() ? "No healthy part was called bad."
                                                       : fmt::format("FALSE, since they are healthy: {}.",
                                                                     names(topology, study.false_findings)));
}

std::string study_for_people(const OpenedScenario& opened, const Topology& topology,
                             const ProbeStudy& study) {
  const ProbeReport& report = study.report;
  const std::string doubts =
      report.unresolved.empty()
          ? ""
          : fmt::format(", and {} of suspects", counted(report.unresolved.size(), "group"));
  return paragraph(opened.heading()) +
         paragraph(fmt::format("Probing {} takes {} and finds {}{} (seed {}).",

                               counted(topology.gpus().size(), "GPU"),
                               format_quantity(report.takes_s, Dimension::Time),
                               counted(report.bad.size(), "bad part"), doubts, opened.scenario().seed)) +
         findings(topology, report) + tests_run(report) + beside_the_truth(topology, study);
}

ExitCode run_probe(const Options& options) {
  const OpenedScenario opened(options);
  const Variant& variant = opened.chosen_variant();
  const ProbeStudy study = study_probe(variant, opened.scenario().seed);
  for (const std::string& note : study.report.notes) {
    tell("note", note);
  }
  Value results = opened.with_common_keys(probe_to_value(*variant.topology, study));
  results.set("policy", to_value(variant.policy_name));
  results.set("seed", to_value(opened.scenario().seed));
  print(options.json ? to_json(results) + "\n" : study_for_people(opened, *variant.topology, study));
  return ExitCode::Done;
}

}  // namespace

Command probe_command() {
  return {.name = "probe",
          .summary = "Find bad GPUs, NICs and cables at time 0, from simulated benchmarks",
          .options = {policy_option, set_option, seed_option, json_option},
          .examples = {"fleetdrill probe scenarios/bring-up.json",
                       "fleetdrill probe scenarios/bring-up.json --set probe.coverage=80% --json"},
          .execute = run_probe};
}

}  // namespace fleetdrill

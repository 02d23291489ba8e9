#include "viz/report/report_parts.hpp"

#include <utility>

#include <fmt/format.h>

#include "sim/files/shell_word.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {

void add_assumptions(ReportPage& page, const std::vector<StudyAssumption>& assumptions) {
  if (assumptions.empty()) {
    return;
  }
  PageTable table{{{"key"}, {"value"}}};
  for (const auto& [path, value] : assumptions) {
    table.rows.push_back({{path}, {value}});
  }
  page.section("Assumptions");
  page.paragraph(
      "The answer rests on these defaults wherever the scenario does not say. Many are not measurements.");
  page.folded(counted(assumptions.size(), "default"), [&] { page.table(table, 2000); });
}

void add_command(ReportPage& page, const std::vector<std::string>& arguments,
                 const std::filesystem::path& folder) {
  std::string line = "fleetdrill";
  for (const std::string& argument : arguments) {
    line += " " + as_shell_word(argument);
  }
  page.section("To reproduce it");
  page.code(fmt::format("cd {}\n{}", as_shell_word(folder.string()), line));
}

IntervalBar interval_bar(std::string label, Rgba colour, const Estimate& estimate, MetricUnit unit) {
  return {std::move(label), colour,          estimate.mean,
          estimate.low(),   estimate.high(), format_estimate(estimate, unit)};
}

}  // namespace fleetdrill

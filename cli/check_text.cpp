#include "cli/check_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

std::string_view label_of(GateOutcome outcome) {
  constexpr std::array<std::string_view, 6> labels = {"skipped", "pass",      "INCONCLUSIVE",
                                                      "FAIL",    "BAD INPUT", "BROKEN"};
  return labels.at(static_cast<std::size_t>(outcome));
}

/// Lines are never wrapped, so that a command can be copied from a log.
std::string case_text(const GateCase& one) {
  const std::string claim = fmt::format("  {:<4}  {}: {}", label_of(one.outcome), one.policy, one.claim);
  const std::string finding =
      one.seeds > 0 ? fmt::format("{}, {}", one.finding, counted(one.seeds, "seed")) : one.finding;
  const bool fits = display_width(claim) + 2 + display_width(finding) <= page_width;
  std::string text =
      fmt::format("{}:{}{}\n", printable(claim), fits ? " " : "\n        ", printable(finding));
  for (const std::string& line : evidence_lines(one)) {
    text += fmt::format("        {}\n", printable(line));
  }
  return text;
}

}  // namespace

std::string checked_file_text(const CheckedFile& file) {
  std::string text =
      printable(file.title.empty() ? file.file : fmt::format("{}: {}", file.file, file.title)) + "\n";
  if (!file.error.empty()) {
    text += fmt::format("  {}  not judged\n", label_of(file.outcome()));
  }
  std::size_t unchanged = 0;
  for (const GateCase& one : file.cases) {
    if (one.unchanged && !needs_attention(one)) {
      ++unchanged;
    } else {
      text += case_text(one);
    }
  }
  if (unchanged > 0) {
    text += fmt::format("  same  {} as recorded in every seed played\n", counted(unchanged, "metric"));
  }
  return text + "\n";
}

std::string gate_summary_text(const GateReport& report) {
  std::string text = fmt::format("{}: {}\n", label_of(report.outcome()), report.tally());
  if (report.outcome() == GateOutcome::Inconclusive) {
    text += paragraph(
        "The seeds played cannot tell pass from fail. For an expectation, raise --max-seeds or --seeds. "
        "Against a "
        "baseline, record more seeds or widen --tolerance.");
  }
  return text;
}

}  // namespace fleetdrill

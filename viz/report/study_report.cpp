#include <algorithm>

#include <fmt/format.h>

#include "models/core/units.hpp"
#include "sim/studies/figures.hpp"
#include "viz/report/report.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/study_sections.hpp"

namespace fleetdrill {
namespace {

std::string setting_of(const Study& study) {
  const StudyPolicy& baseline = study.policies.front();
  const std::string seeds =
      baseline.seeds == 1
          ? fmt::format("Only seed {}; another may give another answer", baseline.first.seed)
          : fmt::format("{}, with the same faults for every policy. Figures are means with 95% intervals",
                        counted(baseline.seeds, "seed"));
  return fmt::format("{} in {} for {}. {}.", counted(baseline.fleet->gpus.size(), "GPU"),
                     counted(baseline.fleet->clusters.size(), "cluster"),
                     format_quantity(baseline.duration_s, Dimension::Time), seeds);
}

void add_notes_of_later_seeds(std::vector<std::string>& lines, const Study& study,
                              const std::string& policy) {
  const std::optional<RecordField> by_policy = RecordField(study.results).find("runs");
  const std::vector<RecordField> runs = by_policy ? (*by_policy)[policy].items() : std::vector<RecordField>();
  for (std::size_t run = 1; run < runs.size(); ++run) {
    for (const std::string& note : runs[run]["notes"].texts()) {
      lines.push_back(fmt::format("Under {}, seed {:.0f}: {}", policy, runs[run]["seed"].number(), note));
    }
  }
}

std::vector<std::string> cautions_of(const Study& study) {
  std::vector<std::string> lines = study.warnings;
  if (const auto notes = RecordField(study.results).find("profile_notes")) {
    std::ranges::copy(notes->texts(), std::back_inserter(lines));
  }
  for (const StudyPolicy& policy : study.policies) {
    for (const std::string& note : policy.first.notes) {
      lines.push_back(study.policies.size() == 1 && policy.seeds == 1
                          ? note
                          : fmt::format("Under {}, seed {}: {}", policy.name, policy.first.seed, note));
    }
    if (policy.seeds > 1) {
      add_notes_of_later_seeds(lines, study, policy.name);
    }
  }
  return lines;
}

}  // namespace

std::vector<const StudyPolicy*> all_policies(const Study& study) {
  std::vector<const StudyPolicy*> policies;
  std::ranges::transform(study.policies, std::back_inserter(policies),
                         [](const StudyPolicy& one) { return &one; });
  return policies;
}

std::string study_report(const Study& study) {
  ReportPage page(study.title, study_answer(study), setting_of(study));
  page.cautions(cautions_of(study));
  add_drill(page, study);
  add_policy_table(page, study);
  add_ledgers(page, study);
  add_cross_site_table(page, study);
  add_course_of_run(page, study);
  add_costliest_incidents(page, study);
  add_hottest_links(page, study);
  add_other_tables(page, study);
  add_assumptions(page, study.assumptions);
  add_command(page, study.arguments, study.working_folder);
  return page.html(study.program_version);
}

}  // namespace fleetdrill

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "viz/report/report_page.hpp"
#include "viz/study/study.hpp"

namespace fleetdrill {

// What reports of several kinds have.

void add_assumptions(ReportPage& page, const std::vector<StudyAssumption>& assumptions);

/// `arguments` start with the command's name.
void add_command(ReportPage& page, const std::vector<std::string>& arguments,
                 const std::filesystem::path& folder);

IntervalBar interval_bar(std::string label, Rgba colour, const Estimate& estimate, MetricUnit unit);

}  // namespace fleetdrill

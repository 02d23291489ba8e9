#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viz/charts/bar_charts.hpp"
#include "viz/charts/lane_chart.hpp"
#include "viz/charts/line_chart.hpp"
#include "viz/study/study.hpp"

namespace fleetdrill {

// The charts that the viewer and the report share.

Rgba condition_colour(const ChartTheme& theme, PartCondition condition);
Rgba phase_colour(const ChartTheme& theme, JobPhase phase);

/// Those that the run has series of: the jobs' own first, and the network's last.
std::vector<std::string> series_quantities(const StudyRun& run);

/// A stepped line through the bins.
ChartLine series_line(const Series& series, double bin_s, std::string label, Rgba colour);

/// Every series of one quantity, over the whole run. With one policy each subject has its colour. With
/// several, each policy has, and a second subject is dashed. If there are over `most_subjects`, it keeps the
/// whole workloads, the fabric's tiers or else those with the highest values, and says so.
LineChart series_chart(const std::vector<const StudyPolicy*>& policies, std::string_view quantity,
                       const ChartTheme& theme, std::size_t most_subjects);

/// The start of each of the `most` costliest chains that cost anything.
std::vector<ChartMarker> chain_markers(const StudyPolicy& policy, const ChartTheme& theme, std::size_t most);

/// What the colours of a job's lane mean.
std::vector<LegendEntry> phase_legend(const ChartTheme& theme);

/// A bar for each policy that has the workload, in GPU-hours: the mean over seeds. Each entry has the same
/// colour in every chart.
StackedBarChart ledger_chart(const std::vector<const StudyPolicy*>& policies, std::string_view workload,
                             const ChartTheme& theme, bool with_productive);

/// Faults, detections, decisions and actions; each job's states; and other events if the run has any.
/// A mark's id is its event's.
std::vector<ChartLane> timeline_lanes(const StudyPolicy& policy, const ChartTheme& theme);

}  // namespace fleetdrill

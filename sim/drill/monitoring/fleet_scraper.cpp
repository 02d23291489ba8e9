#include "sim/drill/monitoring/fleet_scraper.hpp"

#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

bool needs(const TelemetryArchive& archive, Exporter exporter) {
  bool is_needed = archive.wants(Exported::Up);
  for (std::size_t index = 0; index < exported_count; ++index) {
    is_needed = is_needed || (exported_metrics()[index].exporter == exporter &&
                              archive.wants(static_cast<Exported>(index)));
  }
  return is_needed;
}

double count_series(const Topology& topology, const ExportPlan& plan, ExportedSet metrics) {
  // By exporter, for each of its metrics.
  std::array<std::size_t, 4> subjects{0, 0, 0, 2 * plan.nodes.size()};
  const ExportNames names(topology, plan);
  for (const NodeId node : plan.nodes) {
    subjects[0] += static_cast<std::size_t>(topology[node].gpus);
    subjects[1] += nic_cables_of(topology, node).size();
  }
  for (const SwitchId device : plan.switches) {
    subjects[2] += names.ports_of(device).size();
  }
  std::size_t series = 0;
  for (std::size_t index = 0; index < exported_count; ++index) {
    const std::size_t count = static_cast<Exported>(index) == Exported::SwitchInfo
                                  ? plan.switches.size()
                                  : subjects.at(static_cast<std::size_t>(exported_metrics()[index].exporter));
    series += metrics[index] ? count : 0;
  }
  return static_cast<double>(series);
}

}  // namespace

void check_export_size(const Topology& topology, const ExportPlan& plan, ExportedSet metrics,
                       double duration_s, bool keeps_history) {
  const double series = count_series(topology, plan, metrics);
  const double scrapes = std::floor(duration_s / plan.every_s) + 1;
  constexpr std::string_view advice =
      "Name fewer parts in drill.export.only or fewer metrics in drill.export.metrics";
  if (series > most_exported_series) {
    throw InputError(fmt::format("the export would have {} series; the limit is {}. {}",
                                 format_amount(series), format_amount(most_exported_series), advice));
  }
  if (scrapes * (keeps_history ? std::max(series, 1.0) : 1) > most_exported_samples) {
    throw InputError(fmt::format(
        "the export would have {} series in {} scrapes; the limit is {} samples. {}, or make "
        "drill.export.every longer or the run shorter",
        format_amount(series), format_amount(scrapes), format_amount(most_exported_samples), advice));
  }
}

FleetScraper::FleetScraper(const RunParts& parts, const ExportPlan& plan, const ExportNames& names,
                           TelemetryArchive& archive, Callback on_scrape)
    : setting_(parts, plan, names, archive), on_scrape_(std::move(on_scrape)) {
  if (needs(archive, Exporter::Dcgm)) {
    exporters_.push_back(dcgm_exporter(setting_));
  }
  if (needs(archive, Exporter::Node)) {
    exporters_.push_back(node_exporter(setting_));
  }
  if (needs(archive, Exporter::InfiniBand)) {
    exporters_.push_back(infiniband_exporter(setting_));
  }
  setting_.instruments.fleet.clock.at(0, Rank::Sample, [this] { scrape(); });
}

void FleetScraper::scrape() {
  setting_.update();
  setting_.archive.begin_scrape();
  for (const ExporterScrape& exporter : exporters_) {
    exporter();
  }
  on_scrape_();
  const double next_s = static_cast<double>(setting_.archive.scrapes()) * setting_.plan.every_s;
  setting_.instruments.fleet.clock.at(next_s, Rank::Sample, [this] { scrape(); });
}

}  // namespace fleetdrill

#include "viz/study/study_words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "sim/files/text.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {

std::string spoken(std::string_view word) {
  std::string words(word);
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string spoken_title(std::string_view word) {
  constexpr std::array<std::string_view, 13> spellings = {
      "GPU", "GPUs", "TTFT", "TPOT", "WAN", "SLO", "ECC", "SDC", "HBM", "NIC", "P99", "NVLink", "PCIe"};
  std::string words = spoken(word);
  for (const std::string_view spelling : spellings) {
    if (const std::size_t start = (" " + words + " ").find(" " + ascii_lowercase(spelling) + " ");
        start != std::string::npos) {
      words.replace(start, spelling.size(), spelling);
    }
  }
  if (!words.empty()) {
    words.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(words.front())));
  }
  return words;
}

std::string quantity_title(std::string_view quantity) {
  if (quantity == "tier_utilisation_peak") {
    return "Peak link utilisation";
  }
  return quantity == "tier_utilisation_mean" ? "Mean link utilisation" : spoken_title(quantity);
}

std::string event_headline(const Event& event) {
  return event.subject.empty() ? spoken(event.what)
                               : fmt::format("{}, {}", spoken(event.what), event.subject);
}

std::string chain_subject(const StudyRun& run, const FaultChain& chain) {
  const std::string& first = run.events[chain.events.front()].subject;
  return chain.faults_at_start > 1 ? fmt::format("{} and {} more", first, chain.faults_at_start - 1) : first;
}

std::string chain_cost_text(const FaultChain& chain) {
  if (chain.gpu_hours > 0) {
    return (chain.estimated_gpu_hours > chain.gpu_hours / 20 ? "~" : "") +
           format_metric(chain.gpu_hours, MetricUnit::GpuHours);
  }
  if (chain.batch_jobs_hit > 0) {
    return fmt::format("{} job{} hit", chain.batch_jobs_hit, chain.batch_jobs_hit == 1 ? "" : "s");
  }
  return chain.unserved_requests > 0
             ? fmt::format("~{} requests late or lost", format_amount(chain.unserved_requests))
             : "none found";
}

}  // namespace fleetdrill

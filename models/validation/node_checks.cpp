#include "models/validation/node_checks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "models/core/sorted.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t fewest_peers = 5;
/// Fewer could be chance, however short the time.
constexpr double fewest_errors = 5;

}  // namespace

std::optional<double> peer_baseline(std::vector<double> shares, double tolerance) {
  if (shares.empty()) {
    return std::nullopt;
  }
  std::ranges::sort(shares, std::greater());
  const double best = shares[shares.size() / 10];
  std::erase_if(shares, [&](double share) { return falls_short(share, best, tolerance); });
  return shares.size() >= fewest_peers ? std::optional(shares[shares.size() / 2]) : std::nullopt;
}

NodeChecks::NodeChecks(const Topology& topology, const ProbePlan& plan, Bench& bench,
                       std::span<const NodeId> nodes, ProbeReport& report)
    : topology_(topology), plan_(plan), bench_(bench), report_(report), has_peers_(nodes.size() > 1) {
  const auto call = [this](Part part) {
    const bool answers = bench_.answers(part);
    if (!answers) {
      report_.bad.push_back({part, "roll_call", 0, 1, ProbeUnit::Count, "it does not answer"});
    }
    return answers;
  };
  std::ranges::copy_if(nodes, std::back_inserter(nodes_), [&](NodeId node) { return call(Part(node)); });
  for (const NodeId node : nodes_) {
    for (const GpuId gpu : gpus_of(topology, Part(node))) {
      if (call(Part(gpu))) {
        gpus_.emplace_back(gpu);
      }
    }
  }
  sort_unique(gpus_);
  report.add_rounds("roll_call", 1, nodes.size(), plan.roll_call_s);
}

std::vector<GpuId> NodeChecks::live_gpus_of(NodeId node) const {
  std::vector<GpuId> gpus = gpus_of(topology_, Part(node));
  std::erase_if(gpus, [this](GpuId gpu) { return !std::ranges::binary_search(gpus_, Part(gpu)); });
  return gpus;
}

void NodeChecks::run(NodeTest test) {
  if (test == NodeTest::NvLink) {
    check_nvlink();
  } else if (test == NodeTest::Corruption) {
    check_corruption();
  } else if (test == NodeTest::Loopback) {
    std::vector<Part> ports;
    for (const NodeId node : nodes_) {
      std::ranges::for_each(nic_cables_of(topology_, node), [&](CableId port) { ports.emplace_back(port); });
    }
    check_rates(test, ports);
  } else {
    check_rates(test, gpus_);
  }
  if (test == NodeTest::Sustained) {
    check_heat();
  }
}

std::vector<NodeChecks::Result> NodeChecks::failures_among(NodeTest test, std::vector<Result> results) {
  std::map<ClusterId, std::vector<double>> shares;
  for (const Result& result : results) {
    shares[result.cluster].push_back(result.measured / result.rating);
  }
  std::map<ClusterId, double> baselines;
  for (const auto& [cluster, peers] : shares) {
    double& baseline = baselines[cluster] =
        has_peers_ ? peer_baseline(peers, plan_.tolerance).value_or(1) : 1;
    // Peers that are all a little slow would shelter one that is slower still.
    if (falls_short(baseline, 1, plan_.tolerance / 2)) {
      report_.notes.push_back(
          fmt::format("In the test {}, the best parts of {} reach only {:.0f}% of their rating, so all are "
                      "held against the "
                      "rating and not against their peers.",
                      test_name(test), topology_[cluster].name, 100 * std::exchange(baseline, 1)));
    }
  }
  for (Result& result : results) {
    result.expected = result.rating * baselines[result.cluster];
  }
  report_.add_rounds(test_name(test), 1, results.size(), plan_.time_s(test));
  std::erase_if(results, [this](const Result& result) {
    return !falls_short(result.measured, result.expected, plan_.tolerance);
  });
  return results;
}

void NodeChecks::check_rates(NodeTest test, const std::vector<Part>& parts) {
  std::vector<Result> results;
  results.reserve(parts.size());
  for (const Part part : parts) {
    results.push_back({part, topology_[node_of(topology_, part)].cluster, rated(topology_, test, part),
                       bench_.rate(test, part)});
  }
  const std::vector<Result> failures = failures_among(test, std::move(results));
  // A part must fail twice, since among thousands one will have had a bad run.
  report_.add_rounds(test_name(test), 1, failures.size(), plan_.time_s(test));
  const bool computes = test == NodeTest::Gemm || test == NodeTest::Sustained;
  for (const Result& failure : failures) {
    const double best = std::max(failure.measured, bench_.rate(test, failure.part));
    if (falls_short(best, failure.expected, plan_.tolerance)) {
      report_.bad.push_back({failure.part, test_name(test), best, failure.expected,
                             computes ? ProbeUnit::Flops : ProbeUnit::BytesPerS,
                             test == NodeTest::Loopback ? "the NIC itself, not its cable" : ""});
    }
  }
}

void NodeChecks::check_nvlink() {
  std::vector<Result> results;
  for (const NodeId node : nodes_) {
    if (const std::vector<GpuId> gpus = live_gpus_of(node); gpus.size() > 1) {
      results.push_back({Part(node), topology_[node].cluster,
                         rated(topology_, NodeTest::NvLink, Part(gpus[0])),
                         bench_.all_reduce_bytes_per_s(gpus)});
    }
  }
  std::size_t pairs = 0;
  int rounds = 0;
  for (const Result& failure : failures_among(NodeTest::NvLink, std::move(results))) {
    find_slow_nvlinks(failure);
    // Every GPU meets every other, as in a round-robin tournament.
    const std::size_t count = live_gpus_of(failure.part.node()).size();
    pairs += count * (count - 1) / 2;
    rounds = std::max(rounds, static_cast<int>(count - 1 + count % 2));
  }
  report_.add_rounds(test_name(NodeTest::NvLink), rounds, pairs, plan_.time_s(NodeTest::NvLink));
}

/// An all-reduce goes at the pace of its slowest GPU, so a GPU is as good as the best of its pairs.
void NodeChecks::find_slow_nvlinks(const Result& node) {
  const std::vector<GpuId> gpus = live_gpus_of(node.part.node());
  std::vector<double> best(gpus.size());
  for (std::size_t first = 0; first < gpus.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      const double measured = bench_.all_reduce_bytes_per_s(std::array{gpus[first], gpus[second]});
      best[first] = std::max(best[first], measured);
      best[second] = std::max(best[second], measured);
    }
  }
  const std::string_view test = test_name(NodeTest::NvLink);
  if (falls_short(std::ranges::max(best), node.expected, plan_.tolerance)) {
    report_.bad.push_back({node.part, test, std::ranges::max(best), node.expected, ProbeUnit::BytesPerS,
                           "every pair of its GPUs is slow"});
    return;
  }
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    if (falls_short(best[index], node.expected, plan_.tolerance)) {
      report_.bad.push_back({Part(gpus[index]), test, best[index], node.expected});
    }
  }
}

void NodeChecks::check_heat() {
  for (const Part gpu : gpus_) {
    if (const double celsius = bench_.celsius(gpu.gpu()); celsius > rated_celsius + plan_.hotter_by_celsius) {
      report_.bad.push_back(
          {gpu, test_name(NodeTest::Sustained), celsius, rated_celsius, ProbeUnit::Celsius});
    }
  }
}

void NodeChecks::check_corruption() {
  const std::string_view test = test_name(NodeTest::Corruption);
  for (const Part gpu : gpus_) {
    if (!bench_.computes_right(gpu.gpu())) {
      report_.bad.push_back({gpu, test, 1, 0, ProbeUnit::Count, "it gave a wrong result"});
    }
  }
  report_.add_rounds(test, 1, gpus_.size(), plan_.time_s(NodeTest::Corruption));
}

void NodeChecks::read_counters(std::span<const CableId> cables) {
  const std::string_view test = test_name(NodeTest::Counters);
  std::vector<Part> parts = gpus_;
  std::ranges::for_each(cables, [&](CableId cable) { parts.emplace_back(cable); });
  report_.add_rounds(test, 1, parts.size(), plan_.time_s(NodeTest::Counters));
  const double allowed = std::max(fewest_errors - 1, std::floor(plan_.most_errors_per_s * report_.takes_s));
  for (const Part part : parts) {
    if (const double errors = bench_.errors_in(part, report_.takes_s); errors > allowed) {
      report_.bad.push_back({part, test, errors, allowed, ProbeUnit::Count, "errors during the probe"});
    }
  }
}

}  // namespace fleetdrill

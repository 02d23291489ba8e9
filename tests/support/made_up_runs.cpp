#include "tests/support/made_up_runs.hpp"

namespace fleetdrill {
namespace {

MetricSpec declaration_of(std::string_view name) {
  if (name.starts_with("time.")) {
    return {name, MetricUnit::Seconds, Better::Lower, Prominence::Ledger,
            "A meaning as long as any of the real ones are"};
  }
  if (name == "goodput") {
    return {name, MetricUnit::Share, Better::Higher, Prominence::Headline};
  }
  if (name == "faults") {
    return {name, MetricUnit::Count, Better::Neither, Prominence::Headline};
  }
  return {name, MetricUnit::Seconds, Better::Lower, Prominence::Headline};
}

}  // namespace

MadeUpRuns& MadeUpRuns::add(const std::string& policy, const std::map<std::string, Samples>& metrics,
                            int gpus) {
  Variant& variant = variants_.emplace_back(
      Variant{.policy_name = policy, .policy_description = "made up", .duration_s = 86400});
  PolicyRuns& runs = comparison_.policies.emplace_back(PolicyRuns{.variant = &variant});
  for (const auto& [name, samples] : metrics) {
    const std::string owner = name.substr(0, name.find('.'));
    variant.metrics.push_back(
        {owner, name, declaration_of(names_.emplace_back(name.substr(owner.size() + 1)))});
    if (variant.workloads.empty() || variant.workloads.back().name != owner) {
      variant.workloads.push_back({.name = owner, .gpus = gpus});
    }
    runs.results.resize(samples.size());
    for (std::size_t seed = 0; seed < samples.size(); ++seed) {
      runs.results[seed].metrics[name] = samples[seed];
    }
  }
  return *this;
}

MadeUpRuns& MadeUpRuns::note(std::size_t policy, std::size_t seed_index, const std::string& note) {
  comparison_.policies.at(policy).results.at(seed_index).notes.push_back(note);
  return *this;
}

}  // namespace fleetdrill

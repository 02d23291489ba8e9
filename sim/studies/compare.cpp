#include "sim/studies/compare.hpp"

#include <utility>

#include "models/core/errors.hpp"

namespace fleetdrill {

Comparison compare_policies(const std::vector<const Variant*>& variants, const CompareOptions& options) {
  ensure(!variants.empty() && options.seeds > 0, "a comparison has a policy and a seed");
  // Seed by seed, so that a policy that cannot run fails at once, and progress is even.
  std::vector<RunRequest> requests;
  for (RunOptions run = options.first_run; run.seed - options.first_run.seed < options.seeds; ++run.seed) {
    for (const Variant* variant : variants) {
      requests.push_back({.variant = variant, .options = run, .network = options.network});
    }
    run.record = false;
  }
  std::vector<RunResult> results = run_batch(requests, options.batch);

  Comparison comparison;
  for (const Variant* variant : variants) {
    comparison.policies.push_back({.variant = variant, .first_seed = options.first_run.seed});
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    comparison.policies[index % variants.size()].results.push_back(std::move(results[index]));
  }
  return comparison;
}

}  // namespace fleetdrill

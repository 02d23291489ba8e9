#include <string>

#include <gmock/gmock.h>

#include "tests/sim/collectives/random_collective.hpp"
#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

/// Either cluster could hold the whole job. The WAN carries 0.1 GB/s.
Trial measured_job() {
  return Trial(R"({
    "version": 1, "duration": "1h", "physics": "ideal",
    "clusters": {"a": {"nodes": 8, "node": {"gpus": 2, "nic": "1GB/s", "nvlink": "10GB/s"}},
                 "b": {"nodes": 8, "node": {"gpus": 2, "nic": "1GB/s", "nvlink": "10GB/s"}}},
    "wan": {"ab": {"between": ["a", "b"], "bandwidth": "0.1GB/s", "rtt": "0s"}},
    "workloads": {"w": {"kind": "training", "on": ["a", "b"], "across_regions": "dp", "gpus": 8,
                        "step": {"compute": "10s", "all_reduce": "8GB"}}},
    "policies": {"p": {"routing": "adaptive"}}})");
}

Trial modelled_job() {
  return measured_job()
      .with("workloads.w.step", "null")
      .with("workloads.w.model", R"({"layers": 4, "hidden": 1024, "ffn": 4096, "heads": 8, "kv_heads": 8,
                                     "vocab": 1000, "mlp": "gelu"})")
      .with("workloads.w.sequence", 128)
      .with("workloads.w.batch.global", 4)
      .with("workloads.w.parallel", R"({"tp": 2, "dp": 2, "pp": 2})");
}

TEST(GradientAlgorithm, ThatReducesInSwitchesCannotGather) {
  const Trial job = modelled_job()
                        .with("workloads.w.across_regions", "null")
                        .with("workloads.w.on", "a")
                        .with("clusters.a.fabric.reduces_in_network", "true")
                        .with("workloads.w.gradient_algorithm", "sharp");
  EXPECT_THAT(job.refusal(), HasSubstr("gathers and scatters"));
  EXPECT_THAT(description_of(job.with("workloads.w.parallel.zero", 0)), HasSubstr("sharp"));
}

class JobAcrossRegions : public InBothFidelities {};
INSTANTIATE_TEST_SUITE_P(Both, JobAcrossRegions, InBothFidelities::fidelities(), InBothFidelities::name_of);

TEST_P(JobAcrossRegions, TheGradientAlgorithmSetsWhatCrossesTheWan) {
  EXPECT_NEAR(run(measured_job())["w.step_time_mean_s"], 10 + 1.75 * 80, 1e-4);
  for (const std::string_view algorithm : {"hierarchical", "auto"}) {
    const Trial trial = measured_job().with("workloads.w.gradient_algorithm", algorithm);
    // NVLink, rail, WAN, rail, NVLink. `auto` may find a pipeline that hides all but the WAN.
    const double step_s = run(trial)["w.step_time_mean_s"];
    EXPECT_LE(step_s, 10 + 0.4 + 2 + 80 + 2 + 0.4 + 1e-4) << algorithm;
    EXPECT_GE(step_s, 10 + 80) << algorithm;
  }
}

TEST_P(JobAcrossRegions, OnlyTheChosenDimensionFeelsTheWan) {
  const auto cost_of_halving_the_wan_s = [](const Trial& trial) {
    const Trial brief = trial.with("duration", "10s");
    return run(brief.with("wan.ab.bandwidth", "0.05GB/s"))["w.step_time_mean_s"] -
           run(brief)["w.step_time_mean_s"];
  };
  // Across dp, every gradient crosses once: 2 bytes for each of about 12 h^2 parameters a layer and two
  // vocabularies.
  const double gradient_bytes = 2 * (4 * 12 * 1024.0 * 1024 + 2 * 1000 * 1024);
  EXPECT_NEAR(cost_of_halving_the_wan_s(modelled_job()), gradient_bytes / 1e8, 0.01);
  // Across pp, the activations of four sequences cross, and then their gradients.
  EXPECT_NEAR(cost_of_halving_the_wan_s(modelled_job().with("workloads.w.across_regions", "pp")),
              2 * 4 * 2 * 128 * 1024 / 1e8, 1e-3);
}

TEST(AcrossRegions, EachClusterGetsAnEqualPart) {
  EXPECT_THAT(description_of(modelled_job()), HasSubstr("on 2 nodes of a and 2 of b"));
  EXPECT_THAT(description_of(modelled_job().with("workloads.w.across_regions", "null")),
              HasSubstr("on 4 nodes of a,"));
  EXPECT_THAT(description_of(modelled_job().with("workloads.w.gradient_algorithm", "auto")),
              HasSubstr("chosen by auto"));
}

TEST(AcrossRegions, APlacementThatCannotBeMadeIsRefusedWithTheCause) {
  const Trial job = measured_job();
  EXPECT_THAT(job.with("workloads.w.on", "a").refusal(),
              AllOf(HasSubstr("across_regions"), HasSubstr("two or more")));
  EXPECT_THAT(job.with("workloads.w.across_regions", "pp").refusal(), HasSubstr("pp is 1"));
  EXPECT_THAT(job.with("workloads.w.gpus", 6).refusal(), HasSubstr("does not fill whole nodes of a"));
  EXPECT_THAT(job.with("clusters.b.nodes", 1).refusal(), HasSubstr("4 free GPUs, and b has too few"));
  EXPECT_THAT(job.with("wan", "null").refusal(), HasSubstr("no 'wan' link"));
  EXPECT_THAT(job.with("workloads.w.gradient_algorithm", "direct").refusal(), HasSubstr("no all_reduce"));
}

TEST(AcrossRegions, AnAlgorithmWithNothingToReduceIsWarnedAbout) {
  const Trial job =
      measured_job().with("workloads.w.step.all_reduce", "0B").with("workloads.w.gradient_algorithm", "tree");
  EXPECT_THAT(job.read().findings.warnings, Contains(HasSubstr("no effect")));
}

}  // namespace
}  // namespace fleetdrill

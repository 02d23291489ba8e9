#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::HasSubstr;

constexpr double layers = 8;
constexpr double hidden = 16384;
constexpr double ffn = 4 * hidden;
constexpr double tokens = 8192;
constexpr double layer_parameters = 4 * hidden * hidden + 2 * hidden * ffn;
constexpr double activation_bytes = 2 * tokens * hidden;
constexpr double h100_flops = 989e12;

/// A model so wide that its matrix products outweigh all else, with next to no vocabulary. Each GPU is a
/// node of its own, and the network costs next to nothing.
Trial wide_model() {
  return Trial(R"({"version": 1, "duration": "2000s", "physics": "ideal",
    "clusters": {"c": {"nodes": 8, "node": {"gpus": 1, "nic": "1000TB/s", "nvlink": "1000TB/s"}}},
    "workloads": {"job": {"kind": "training", "sequence": 8192, "batch": {"global": 16},
      "model": {"layers": 8, "hidden": 16384, "ffn": 65536, "heads": 128, "vocab": 1, "mlp": "gelu"}}}})");
}

double ideal_s(const Trial& trial) { return trial.run()["job.step_time_ideal_s"]; }

/// One sequence through the whole model on one GPU, with the optimizer cancelled out.
double sequence_s(const Trial& trial) {
  return (ideal_s(trial.with("workloads.job.batch.global", 32)) - ideal_s(trial)) / 16;
}

/// Each parameter costs a token 2 operations forward and 4 backward.
constexpr double products_s = 6 * layers * layer_parameters * tokens / h100_flops;
/// The forward pass: two products of tokens by tokens by width, half of each masked.
constexpr double attention_s = layers * 2 * tokens * tokens * hidden / h100_flops;

TEST(ModelledStep, ComputesAtThePeakRateUnderIdealPhysics) {
  // Operators that are bound by memory add a little.
  const double arithmetic_s = products_s + 3.5 * attention_s;
  EXPECT_GT(sequence_s(wide_model()), arithmetic_s);
  EXPECT_LT(sequence_s(wide_model()), 1.03 * arithmetic_s);
  EXPECT_GT(sequence_s(wide_model().with("physics", "calibrated")), 1.2 * arithmetic_s);
}

TEST(ModelledStep, EachChoiceAddsItsOwnOperations) {
  const auto added_s = [](const char* key, const char* value) {
    return sequence_s(wide_model().with(std::string("workloads.job.") + key, value)) -
           sequence_s(wide_model());
  };
  EXPECT_NEAR(added_s("recompute", "selective") / attention_s, 1, 1e-6);
  EXPECT_NEAR(added_s("recompute", "full") / (products_s / 3 + attention_s), 1, 0.03);
  EXPECT_NEAR(added_s("precision", "fp8") / products_s, 989.0 / 1979 - 1, 1e-6);
  EXPECT_NEAR(added_s("model.mlp", "swiglu") / products_s, hidden * ffn / layer_parameters, 0.01);
  EXPECT_NEAR(added_s("model.kv_heads", "64") / products_s, -hidden * hidden / layer_parameters, 1e-6);
  EXPECT_NEAR(added_s("model.vocab", "100000") / (6 * 100000 * hidden * tokens / h100_flops), 1, 0.01);
}

TEST(ModelledStep, APipelineAddsItsBubble) {
  const double whole_s = ideal_s(wide_model());
  const Trial piped = wide_model().with("workloads.job.parallel.pp", 4);
  EXPECT_NEAR(ideal_s(piped) / (whole_s / 4), 1 + 3.0 / 16, 0.003);
  EXPECT_NEAR(ideal_s(piped.with("workloads.job.parallel.interleave", 2)) / (whole_s / 4), 1 + 3.0 / 32,
              0.003);
  // Stages of 3, 3 and 2 layers: one pass through all, and 15 more through the longest.
  EXPECT_NEAR(ideal_s(piped.with("workloads.job.parallel.pp", 3)) / whole_s, (8 + 15 * 3) / (16.0 * 8),
              0.002);
}

TEST(ModelledStep, EachKindOfParallelismSendsItsOwnBytes) {
  const auto bytes_in_series = [](const char* parallel) {
    const Trial trial = wide_model().with("workloads.job.parallel", parallel);
    return (ideal_s(trial.with("clusters.c.node.nic", "50GB/s")) -
            ideal_s(trial.with("clusters.c.node.nic", "100GB/s"))) *
           100e9;
  };
  // A ring of four sends 1.5 times its buffer.
  EXPECT_NEAR(bytes_in_series(R"({"dp": 4})") / (1.5 * 2 * layers * layer_parameters), 1, 1e-4);
  EXPECT_NEAR(bytes_in_series(R"({"tp": 4})") / (16 * layers * 4 * 1.5 * activation_bytes), 1, 1e-4);
  EXPECT_NEAR(bytes_in_series(R"({"pp": 4})") / (2 * (3 + 15) * activation_bytes), 1, 1e-3);
}

TEST(ModelledStep, TheOrderDecidesWhichTrafficLeavesTheNode) {
  const Trial trial = wide_model()
                          .with("clusters.c.node", R"({"gpus": 2, "nic": "50GB/s", "nvlink": "1000TB/s"})")
                          .with("workloads.job.parallel", R"({"tp": 2, "dp": 2})");
  const double free_s = ideal_s(trial.with("clusters.c.node.nic", "1000TB/s"));
  EXPECT_NEAR((ideal_s(trial) - free_s) * 50e9 / (layers * layer_parameters), 1, 1e-3);
  const Trial swapped = trial.with("workloads.job.parallel.order", R"(["dp", "tp", "pp"])");
  EXPECT_NEAR((ideal_s(swapped) - free_s) * 50e9 / (8 * layers * 4 * activation_bytes), 1, 1e-3);
}

TEST(ModelledStep, ASlowGpuHoldsUpEveryMicroBatchButNotTheOtherStages) {
  const Trial trial =
      wide_model()
          .with("workloads.job.parallel", R"({"pp": 4, "dp": 2})")
          .with_fault(R"({"kind": "gpu_slow", "target": "c/node2/gpu0", "at": "0s", "to": "50%"})");
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome outcome = trial.run(fidelity);
    EXPECT_NEAR(outcome["job.step_time_mean_s"] / outcome["job.step_time_ideal_s"], (3 + 2 * 8) / (3 + 8.0),
                0.003);
  }
}

TEST(ModelledStep, WarnsIfTheModelDoesNotFit) {
  // Weights, gradients and Adam's state of 70 billion parameters take over a terabyte.
  const Trial trial = wide_model().with("workloads.job.model", "llama3-70b").with("clusters.c.node.gpus", 8);
  EXPECT_THAT(trial.with("workloads.job.parallel.tp", 8).read().findings.warnings,
              testing::ElementsAre(HasSubstr("may not fit")));
  EXPECT_THAT(trial.with("workloads.job.parallel", R"({"tp": 8, "pp": 8})").read().findings.warnings,
              testing::IsEmpty());
}

TEST(ModelledStep, RefusesShapesThatCannotRun) {
  const Trial trial = wide_model();
  EXPECT_THAT(trial.with("workloads.job.parallel.tp", 3).refusal(), HasSubstr("128 heads"));
  EXPECT_THAT(trial.with("workloads.job.parallel.dp", 3).refusal(), HasSubstr("batch.global"));
  EXPECT_THAT(trial.with("workloads.job.parallel.pp", 9).refusal(), HasSubstr("8 layers"));
  EXPECT_THAT(trial.with("workloads.job.parallel.dp", 16).refusal(), HasSubstr("needs 16 GPUs"));
  EXPECT_THAT(trial.with("workloads.job.parallel.order", R"(["tp", "dp"])").refusal(), HasSubstr("order"));
  EXPECT_THAT(trial.with("workloads.job.precision", "fp8").with("clusters.c.node", "a100").refusal(),
              HasSubstr("no FP8"));
}

}  // namespace
}  // namespace fleetdrill

#include <cmath>
#include <tuple>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "models/topology/topology.hpp"
#include "sim/calibration/stage.hpp"
#include "sim/calibration/step_table.hpp"
#include "tests/sim/support/trial.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Measurements table_of(std::string_view text) {
  const CsvTable table = parse_csv(text, "steps.csv", step_columns());
  Measurements measurements;
  for (const CsvRow& row : table.rows) {
    StepRow& step = measurements.steps.emplace_back(
        StepRow{.origin = {std::make_shared<std::string>("steps.csv"), row.line}});
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& name = step_columns()[column].names.front();
      if (!row.cells[column].empty()) {
        step.cells[name] = row.cells[column];
      }
      if (!table.units[column].empty()) {
        step.units[name] = table.units[column];
      }
    }
  }
  return measurements;
}

MeasuredStep step_of(std::string_view text) { return read_measured_step(table_of(text).steps.at(0), ""); }

Trial cluster() {
  return Trial(R"({"version": 1, "duration": "1s", "policies": {"p": {"routing": "adaptive"}},
    "clusters": {"c": {"nodes": 64, "node": "h100", "fabric": {"kind": "rail-optimized", "nodes_per_leaf": 32}}}})");
}

NodeProfile h100() { return cluster().read().variants.front().topology->clusters().front().profile; }

RC_GTEST_PROP(StepStage, PredictsWhatARunGives, ()) {
  CaseDice dice;
  const int tp = dice.one_of({1, 2, 8});
  const int cp = dice.between(1, 2);
  const int pp = dice.between(1, 3);
  const int dp = dice.one_of({2, 4, 8});
  const int ep = dice.one_of({1, 2});
  const int interleave = pp > 1 ? dice.between(1, 3) : 1;
  const int zero = dice.between(0, 3);
  const std::string stack = dice.one_of(stack_names());
  const std::string precision = dice.one_of({"bf16", "fp8"});
  const NodeProfile node = h100();
  const StagePlan plan = step_stage(
      table_of(fmt::format(
          "model,gpus,sequence,global_batch,tp,cp,pp,ep,interleave,zero,stack,precision,step_time_s\n"
          "mixtral-8x7b,{},4096,32,{},{},{},{},{},{},{},{},1000",
          tp * cp * pp * dp, tp, cp, pp, ep, interleave, zero, stack, precision)),
      node);
  const Trial trial = cluster().with(
      "workloads.job", fmt::format(R"({{"kind": "training", "model": "mixtral-8x7b", "sequence": 4096,
        "batch": {{"global": 32}}, "stack": "{}", "precision": "{}",
        "parallel": {{"tp": {}, "cp": {}, "pp": {}, "dp": {}, "ep": {}, "interleave": {}, "zero": {}}}}})",
                                   stack, precision, tp, cp, pp, dp, ep, interleave, zero));
  const double run_s = trial.run(RunOptions())["job.step_time_ideal_s"] * (1 + node.jitter);
  RC_ASSERT(std::abs(plan.observations.at(0).predict(node) / run_s - 1) < 1e-6);
}

TEST(StepStage, FitsOnlyTheStacksThatHaveRowsOnThisGpu) {
  const StagePlan plan = step_stage(table_of("model,gpus,sequence,global_batch,stack,gpu,step_time_ms\n"
                                             "llama3-8b,8,8192,8,megatron,NVIDIA H100 80GB HBM3,900\n"
                                             "llama3-8b,8,8192,8,nemo,a100_80gb,2000\n"
                                             "llama3-8b,8,8192,8,nemo,H100 94GB,1000\n"),
                                    h100());
  ASSERT_EQ(plan.observations.size(), 1);
  EXPECT_DOUBLE_EQ(plan.observations.front().measured, 0.9);
  EXPECT_EQ(plan.skipped.size(), 2);
  EXPECT_THAT(names_of(plan.params), AllOf(testing::SizeIs(stack_params("megatron").size()),
                                           testing::Each(HasSubstr("stacks.megatron."))));
}

TEST(StepTable, ReadsTheColumnsOfPublishedTables) {
  const MeasuredStep foundry = step_of(
      "Model,SeqLen (T),# GPUs,MicroBatchSize,GlobalBatchSize,Throughput (S/s),Throughput (T/s),Throughput "
      "(T/s/GPU),"
      "GlobalBatchSize (T),Precision,Sharding Strategy,Activation "
      "Checkpointing,d_model,n_heads,n_layers,expansion_ratio\n"
      "small,1000,4,2,16,8,8000,2000,16000,amp_fp8,SHARD_GRAD_OP,True,512,4,2,3");
  EXPECT_DOUBLE_EQ(foundry.step_s, 2);
  EXPECT_THAT(foundry.stacks, testing::ElementsAre("foundry"));
  const TrainingRecipe& recipe = foundry.recipe;
  EXPECT_EQ(std::tuple(recipe.model.ffn, recipe.model.gated_mlp, recipe.micro_batches),
            std::tuple(1536, false, 2));
  EXPECT_EQ(std::tuple(recipe.precision, recipe.sharding, recipe.recompute),
            std::tuple(Precision::Fp8, Sharding::Gradients, Recompute::Full));

  const MeasuredStep megatron = step_of(
      "heads,hidden,layers,pp,gpus,global_batch,tflops_per_gpu,aggregate_pflops,seq_len,vocab\n8,1000,4,2,4,"
      "8,100,0.4,2000,3000");
  // The count of Narayanan et al. (arXiv 2104.04473), without recomputation.
  EXPECT_DOUBLE_EQ(megatron.step_s, 72.0 * 8 * 2000 * 4 * 1e6 * (1 + 2000 / 6e3 + 3000 / 48e3) / 400e12);
  EXPECT_EQ(megatron.recipe.interleave, 2);
}

TEST(StepTable, NamesTheLineAndTheCauseOfABadRow) {
  const auto refusal = [](std::string_view headings, std::string_view cells) {
    return complaint_of([&] {
      step_stage(table_of(fmt::format("model,gpus,sequence,global_batch,{}\n{}", headings, cells)), h100());
    });
  };
  EXPECT_THAT(refusal("tp,step_time_s", "llama3-8b,8,8192,8,3,1"),
              AllOf(HasSubstr("steps.csv, line 2"), HasSubstr("tp * cp * dp * pp")));
  EXPECT_THAT(refusal("step_time_s", "mine,8,8192,8,1"),
              AllOf(HasSubstr("line 2"), HasSubstr("'mine' is no preset")));
  EXPECT_THAT(refusal("step_time", "llama3-8b,8,8192,8,1"), HasSubstr("has no unit"));
  EXPECT_THAT(refusal("step_time_s", "llama3-8b,8,8192,8,"), HasSubstr("has no time"));
  EXPECT_THAT(refusal("step_time_ms", "llama3-8b,8,8192,8,1"), HasSubstr("faster than the peak"));
  EXPECT_THAT(refusal("tokens_per_s", "llama3-8b,8,8192,8,-5"), HasSubstr("above 0"));
  EXPECT_THAT(refusal("stack,step_time_s", "llama3-8b,8,8192,8,jax,1"), HasSubstr("'jax' is not known"));
}

}  // namespace
}  // namespace fleetdrill

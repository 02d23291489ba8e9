#include <optional>
#include <string>

#include <gmock/gmock.h>

#include "sim/files/json_writer.hpp"
#include "sim/studies/answer.hpp"
#include "sim/studies/comparison_value.hpp"
#include "sim/studies/figures.hpp"
#include "sim/studies/losses.hpp"
#include "tests/support/made_up_runs.hpp"
#include "tests/support/program.hpp"

namespace fleetdrill {
namespace {

using std::nullopt;
using testing::HasSubstr;

/// A job of 1000 s. With 3600 GPUs a second is a GPU-hour.
std::map<std::string, Samples> ledger(const Samples& redone, const Samples& slowed,
                                      const std::string& job = "w") {
  Samples productive;
  for (std::size_t seed = 0; seed < redone.size(); ++seed) {
    productive.emplace_back(1000 - *redone[seed] - *slowed[seed]);
  }
  return {{job + ".time.productive_s", productive},
          {job + ".time.corrupt_s", Samples(redone.size(), 0.0)},
          {job + ".time.redone_s", redone},
          {job + ".time.slowed_s", slowed}};
}

TEST(Statistics, IntervalMatchesStudentsTable) {
  const Estimate five = estimate_mean({1, 2, 3, 4, 5});
  EXPECT_EQ(five.mean, 3);
  EXPECT_NEAR(*five.high(), 3 + 2.776445 * 0.7071068, 1e-6);
  EXPECT_NEAR(*five.low(), 3 - 2.776445 * 0.7071068, 1e-6);
  EXPECT_NEAR(*estimate_mean({0, 2}).margin, 12.706205, 1e-6);
  EXPECT_NEAR(*estimate_mean({0, 2}, 0.99).margin, 63.656741, 1e-6);
}

TEST(Statistics, IdenticalValuesGiveThatValueAndNoWidth) {
  const Estimate estimate = estimate_mean(Samples(10, 0.1));
  EXPECT_EQ(estimate.mean, 0.1);
  EXPECT_EQ(estimate.low(), 0.1);
  EXPECT_EQ(estimate.high(), 0.1);
}

TEST(Statistics, SeedsWithoutAValueAreLeftOutAndCounted) {
  const Estimate one = estimate_mean({nullopt, 7});
  EXPECT_EQ(one.count, 1U);
  EXPECT_EQ(one.mean, 7);
  EXPECT_EQ(one.low(), nullopt);
  EXPECT_FALSE(one.excludes_zero());
  EXPECT_EQ(estimate_mean({nullopt, nullopt}).mean, nullopt);
  EXPECT_EQ(paired_differences({5, nullopt, 7}, {1, 2, nullopt}), (Samples{4, nullopt, nullopt}));
}

TEST(Contrast, PairingSeesASteadyGainBeneathAWideSpread) {
  const Contrast contrast{{{100, 500, 900}, {101, 501, 901.1}}};
  EXPECT_EQ(contrast.verdict(1, Better::Higher), Verdict::Better);
  EXPECT_EQ(contrast.verdict(1, Better::Lower), Verdict::Worse);
  EXPECT_EQ(contrast.verdict(1, Better::Neither), Verdict::Different);
}

TEST(Contrast, NeitherChanceNorRoundingIsAFinding) {
  EXPECT_EQ((Contrast{{{1, 1, 1}, {2, 0.5, 4}}}.verdict(1, Better::Higher)), Verdict::Unclear);
  EXPECT_EQ((Contrast{{Samples{1.0}, Samples{9.0}}}.verdict(1, Better::Higher)), Verdict::Unclear);
  EXPECT_EQ((Contrast{{Samples(3, 0.3), Samples(3, 0.1 + 0.2)}}.verdict(1, Better::Higher)), Verdict::Same);
}

TEST(Losses, AreGpuHoursLargestFirstWithoutZeros) {
  MadeUpRuns runs;
  runs.add("a", ledger({10, 30}, {1, 1}), 360).add("b", ledger({0, 0}, {15, 15}), 720);
  const std::vector<JobLosses> jobs = count_losses(runs.comparison());
  ASSERT_EQ(jobs.size(), 1U);
  ASSERT_EQ(jobs[0].losses.size(), 2U);
  EXPECT_EQ(jobs[0].losses[0].cause, "slowed");
  EXPECT_EQ(jobs[0].losses[0].gpu_hours.estimate(1).mean, 3);
  EXPECT_EQ(jobs[0].losses[1].gpu_hours.estimate(0).mean, 2);
  EXPECT_DOUBLE_EQ(*jobs[0].total_gpu_hours.difference(1).mean, 3 - 2.1);
}

std::string answer_for(const std::vector<std::map<std::string, Samples>>& policies) {
  MadeUpRuns runs;
  std::string name = "a";
  for (const auto& metrics : policies) {
    runs.add(name, metrics);
    ++name.front();
  }
  return state_answer(runs.comparison());
}

TEST(Answer, NamesTheLoserTheIntervalAndTheCauseOfTheGap) {
  // 'slowed' is the largest loss, but the policies share it.
  const auto worse = ledger({110, 120, 130}, {500, 500, 500});
  const auto better = ledger({10, 10, 10}, {505, 505, 505});
  EXPECT_EQ(answer_for({worse, better}),
            "'a' loses 105 more GPU-hours than 'b' (95% interval 80.2 to 130); the largest cause, at 110, is "
            "'redone': A meaning as long as any of the real ones are.");
  EXPECT_THAT(answer_for({better, worse}), testing::AllOf(HasSubstr("'b' loses 105 more GPU-hours than 'a'"),
                                                          HasSubstr("at 110, is 'redone'")));
  EXPECT_THAT(answer_for({worse, worse, better}), HasSubstr("2 alternatives, 'c' loses least"));
  EXPECT_THAT(answer_for({worse}),
              HasSubstr("'a' loses 620 of its 1,000 GPU-hours (95% interval 595 to 645)"));
}

TEST(Answer, ClaimsNoMoreThanTheSeedsShow) {
  const auto steady = ledger({10, 10, 10}, {0, 0, 0});
  EXPECT_THAT(answer_for({steady, ledger({0, 0, 24}, {0, 0, 0})}),
              HasSubstr("on average, but that may be chance (95% interval -32.4 to 36.4)"));
  EXPECT_EQ(answer_for({steady, steady}), "'a' and 'b' lose the same, 10 GPU-hours.");
  EXPECT_THAT(answer_for({ledger({9.0}, {0.0}), ledger({1.0}, {0.0})}),
              HasSubstr("one seed, so no interval"));
  MadeUpRuns resized;
  resized.add("a", steady, 3600).add("b", steady, 1800);
  EXPECT_THAT(state_answer(resized.comparison()),
              HasSubstr("differ in size: 1,000 GPU-hours under 'a', 500 under 'b'"));
}

TEST(Answer, AddsUpSeveralJobs) {
  const auto two_jobs = [](double redone) {
    auto metrics = ledger({redone, redone}, {0, 0}, "x");
    metrics.merge(ledger({redone, redone}, {1, 1}, "y"));
    return metrics;
  };
  EXPECT_EQ(answer_for({two_jobs(30), two_jobs(10)}),
            "'a' loses 40 more GPU-hours than 'b' (the same in all 2 seeds); the largest cause, at 40, is "
            "'redone': A meaning as long as any of the real ones are.");
}

TEST(Answer, SpeaksOfHeadlineMetricsWithoutALedger) {
  const Samples fast = {1, 1.1, 1};
  const Samples slow = {2, 2, 2.1};
  EXPECT_EQ(
      answer_for({{{"w.mean_s", slow}, {"w.max_s", fast}},
                  {{"w.mean_s", fast}, {"w.max_s", slow}},
                  {{"w.mean_s", slow}, {"w.max_s", fast}}}),
      "Against 'a', 'b' is better in w.mean_s, but worse in w.max_s; 'c' is not clearly better or worse.");
  EXPECT_EQ(answer_for({{{"w.mean_s", slow}}}), "");
}

TEST(ComparisonValue, HoldsEstimatesDifferencesAndEverySeed) {
  MadeUpRuns runs;
  runs.add("static", {{"w.x_s", {1, 2, nullopt}}})
      .add("adaptive", {{"w.x_s", {4, 5, 9}}, {"v.x_s", {1, 1, 1}}});
  const Value value = comparison_to_value(runs.comparison());
  EXPECT_EQ(to_json(at(value, {"differences", "adaptive", "w.x_s"})),
            R"({"count": 2, "high": 3, "low": 3, "mean": 3})");
  EXPECT_EQ(to_json(at(value, {"policies", "static", "v.x_s"})),
            R"({"count": 0, "high": null, "low": null, "mean": null})");
  EXPECT_EQ(number_at(value, {"policies", "adaptive", "w.x_s", "mean"}), 6);
  EXPECT_EQ(number_at(value, {"runs", "adaptive", "2", "metrics", "w.x_s"}), 9);
  EXPECT_EQ(number_at(value, {"runs", "adaptive", "2", "seed"}), 3);
  EXPECT_EQ(to_json(at(value, {"seeds"})), "[1, 2, 3]");
}

TEST(Figures, ValuesHaveThreeDigitsAndAHandyUnit) {
  EXPECT_EQ(format_amount(1234567.8), "1,234,568");
  EXPECT_EQ(format_amount(-123456), "-123,456");
  EXPECT_EQ(format_amount(45.26), "45.3");
  EXPECT_EQ(format_amount(0.00031), "0.00031");
  EXPECT_EQ(format_metric(nullopt, MetricUnit::Share), "-");
  EXPECT_EQ(format_metric(0.9126, MetricUnit::Share), "91.3%");
  EXPECT_EQ(format_metric(0.99984, MetricUnit::Share), "99.98%");
  EXPECT_EQ(format_metric(1, MetricUnit::Share), "100%");
  EXPECT_EQ(format_metric(0, MetricUnit::Seconds), "0 s");
  EXPECT_EQ(format_metric(0.0125, MetricUnit::Seconds), "12.5 ms");
  EXPECT_EQ(format_metric(750, MetricUnit::Seconds), "12.5 min");
  EXPECT_EQ(format_metric(48.25001, MetricUnit::GigabytesPerSecond), "48.3 GB/s");
}

TEST(Figures, AnIntervalSharesItsMeansUnit) {
  EXPECT_EQ(format_difference({5, 0.201, 0.029}, MetricUnit::Share), "+20.1 ± 2.9 pts");
  EXPECT_EQ(format_difference({5, -750, 24}, MetricUnit::Seconds), "-12.5 ± 0.4 min");
  EXPECT_EQ(format_difference({5, 3, 0}, MetricUnit::Count), "+3 ± 0");
  EXPECT_EQ(format_difference({1, 3.5, nullopt}, MetricUnit::Count), "+3.50");
  EXPECT_EQ(format_estimate({5, 12345.6, 2345.6}, MetricUnit::Count), "12,346 ± 2,346");
}

TEST(Figures, PartsLineUpAndNothingSmallPassesForZero) {
  const PartsOf large(33'025);
  EXPECT_EQ(large.amount(1.17), "1");
  EXPECT_EQ(large.amount(0.4), "~0");
  EXPECT_EQ(large.amount(0), "0");
  EXPECT_EQ(large.difference({5, 0.18, 0.71}), "~0 ± 1");
  EXPECT_EQ(large.difference({5, -0.18, 0.2}), "~0");
  EXPECT_EQ(PartsOf(12.5).difference({5, 3, 0.26}), "+3.0 ± 0.3");
}

}  // namespace
}  // namespace fleetdrill

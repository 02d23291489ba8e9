#include <cstdlib>
#include <filesystem>
#include <map>

#include <gmock/gmock.h>

#include "models/core/numbers.hpp"
#include "models/topology/regions.hpp"
#include "models/topology/topology.hpp"
#include "sim/calibration/reading.hpp"
#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"
#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Trial atlantic() {
  return Trial(R"({"version": 1, "duration": "10s", "physics": "ideal",
    "clusters": {"a": {"nodes": 1, "region": "eastus"}, "b": {"nodes": 1, "region": "West Europe"}},
    "wan": {"ab": {"between": ["a", "b"], "bandwidth": "1GB/s"}},
    "workloads": {"w": {"kind": "flows", "flows": [{"from": "a/node0/gpu0", "to": "b/node0/gpu0", "size": "1GB"}]}}})");
}

TEST(RegionPresets, GiveALinkItsRoundTripAsAnAssumption) {
  EXPECT_NEAR(atlantic().run()["w.completion_max_s"], 1 + 0.086 / 2, 1e-9);
  const Scenario scenario = atlantic().read();
  EXPECT_EQ(scenario.variants.front().topology->clusters().back().region, "westeurope");
  const auto assumed = std::ranges::find(scenario.findings.assumptions, "wan.ab.rtt", &Assumption::path);
  ASSERT_NE(assumed, scenario.findings.assumptions.end());
  EXPECT_EQ(assumed->value.as_text(), "86ms");
}

TEST(RegionPresets, YieldToAWrittenRoundTrip) {
  EXPECT_NEAR(atlantic().with("wan.ab.rtt", "200ms").run()["w.completion_max_s"], 1.1, 1e-9);
}

TEST(RegionPresets, RefuseWhatTheyDoNotKnow) {
  EXPECT_THAT(atlantic().with("clusters.a.region", "westeurop").refusal(),
              AllOf(HasSubstr("clusters.a.region"), HasSubstr("Did you mean 'westeurope'")));
  EXPECT_THAT(atlantic().with("clusters.a.region", "westeurope").refusal(),
              AllOf(HasSubstr("wan.ab"), HasSubstr("both in westeurope")));
  EXPECT_THAT(atlantic().with("clusters.b", R"({"nodes": 1})").refusal(),
              AllOf(HasSubstr("'rtt' is missing"), HasSubstr("b has no 'region'")));
}

TEST(RegionPresets, AreTheMeanOfThePublishedDirections) {
  const char* data = std::getenv("FLEETDRILL_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "FLEETDRILL_DATA does not name the folder of measurements";
  }
  std::string text =
      ascii_lowercase(read_text_file(std::filesystem::path(data) / "wan/azure_rtt_p50_ms_2026-07-02.csv"));
  std::erase(text, ' ');
  // Blank cells must keep their place.
  for (std::size_t gap = text.find(",,"); gap != std::string::npos; gap = text.find(",,", gap)) {
    text.insert(gap + 1, "0");
  }
  const std::vector<std::string_view> lines = lines_of(text);
  const std::vector<std::string_view> headings = words_of(lines.front(), ",");
  std::map<std::pair<std::string_view, std::string_view>, double> published_ms;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> cells = words_of(line, ",");
    for (std::size_t column = 1; column < cells.size(); ++column) {
      published_ms[{cells.front(), headings.at(column)}] = parse_number(cells[column]).value_or(0);
    }
  }
  for (const std::string& one : region_names()) {
    for (const std::string& other : region_names()) {
      if (one != other) {
        const double there_ms = published_ms.at({one, other});
        ASSERT_GT(there_ms, 0) << one << " to " << other;
        EXPECT_NEAR(region_rtt_s(one, other).value() * 1000, (there_ms + published_ms.at({other, one})) / 2,
                    0.501)
            << one << " to " << other;
      }
    }
  }
}

}  // namespace
}  // namespace fleetdrill

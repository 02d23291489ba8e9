// The samples have the tools' formats and made-up numbers.
#include "sim/calibration/readers.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/places.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Flags = std::vector<std::pair<std::string, std::string>>;

Harvest read(const std::string& text, const Flags& flags = {}) {
  Findings findings;
  const Value preset = Value::text("h100");
  Harvest harvest{.node = read_node_profile(Input(preset, "node", findings), Physics::Calibrated)};
  for (const auto& [flag, value] : flags) {
    harvest.hints.push_back(parse_hint(flag, value));
  }
  read_measurements(text, FileReading("logs/sample", harvest));
  return harvest;
}

std::string refusal(const std::string& text, const Flags& flags = {}) {
  return complaint_of([&] { read(text, flags); });
}

std::vector<std::string> collectives(const std::string& text, const Flags& flags = {}) {
  const Harvest harvest = read(text, flags);
  std::vector<std::string> points;
  points.reserve(harvest.measurements.collectives.size());
  for (const CollectivePoint& point : harvest.measurements.collectives) {
    points.push_back(fmt::format("{} {:.0f} B {}x{} {:.6g} us", op_name(point.op), point.bytes, point.nodes,
                                 point.gpus_per_node, point.time_s * 1e6));
  }
  return points;
}

std::vector<std::string> reasons(const Harvest& harvest) {
  std::vector<std::string> found;
  found.reserve(harvest.skipped.size());
  for (const Skip& skip : harvest.skipped) {
    found.push_back(skip.reason);
  }
  return found;
}

std::string ranks(int nodes, int gpus, const std::string& name = "NVIDIA H100 80GB HBM3") {
  std::string text = "# Using devices\n";
  for (int rank = 0; rank < nodes * gpus; ++rank) {
    text += fmt::format("#  Rank {} Group 0 Pid 7 on host{} device {} [0x1b] {}\n", rank, rank / gpus,
                        rank % gpus, name);
  }
  return text;
}

// Of four ranks.
constexpr const char* all_reduce_row =
    "1000000000 250000000 float sum -1 10000 100.00 150.00 0 9000.0 111.11 166.67 0\n";
constexpr const char* gather_row =
    "1000000000 62500000 float none -1 10000 100.00 75.00 0 9000.0 111.11 83.33 0\n";

TEST(NcclLog, ReadsSeveralTestsOutOfPlace) {
  const std::string log = "# Collective test starting: all_reduce_perf\n" + ranks(2, 2) + all_reduce_row +
                          "# Collective test starting: alltoall_perf\n" + ranks(1, 4) + gather_row;
  EXPECT_THAT(collectives(log),
              ElementsAre("all_reduce 1000000000 B 2x2 10000 us", "all_to_all 1000000000 B 1x4 10000 us"));
}

TEST(NcclLog, ReadsOldColumnsAndTellsTheTestByThem) {
  EXPECT_THAT(
      collectives(ranks(1, 4) + "1000000000 250000000 float sum 10000 100.00 150.00 2e-07 1 1.0 1.0 0e+00"),
      ElementsAre("all_reduce 1000000000 B 1x4 10000 us"));
  EXPECT_THAT(
      collectives(ranks(1, 4) + "1000000000 62500000 float sum 1.0e+04 100.00 75.00 N/A 1 1.0 1.0 N/A"),
      ElementsAre("reduce_scatter 1000000000 B 1x4 10000 us"));
  EXPECT_THAT(collectives(ranks(1, 4) + "1000000000 250000000 float 0 10000 100.00 100.00 N/A 1 1.0 1.0 N/A"),
              ElementsAre("broadcast 1000000000 B 1x4 10000 us"));
}

TEST(NcclLog, ALaunchersPrefixChangesNothing) {
  const std::string log = ranks(2, 2) + all_reduce_row;
  for (const char* prefix : {" 0: ", "[1,0]<stdout>:", "2026-01-02T03:04:05.678Z ", "[pod/worker-0/nccl] "}) {
    std::string prefixed;
    for (const std::string_view line : lines_of(log)) {
      prefixed += fmt::format("{}{}\n", prefix, line);
    }
    EXPECT_EQ(collectives(prefixed), collectives(log)) << prefix;
  }
}

TEST(NcclLog, JoinsARowThatDebugOutputParts) {
  const std::string log = ranks(2, 2) +
                          "#  (B)  (elements)  (us)  (GB/s)  (GB/s)\n"
                          "1000000000 250000000 float sum -1host0:7:9 [0] NCCL INFO Connected all rings\n"
                          "host1:7:9 [0] NCCL INFO Channel 00/0 : 3[1] -> 0[0] [send] via NET/IB/0\n"
                          "   10000 100.00 150.00 0 9000.0 111.11 166.67 0\n";
  EXPECT_THAT(collectives(log), ElementsAre("all_reduce 1000000000 B 2x2 10000 us"));
}

TEST(NcclLog, SaysWhatItSkips) {
  const Harvest harvest =
      read(ranks(2, 2) + "NCCL version 2.20.5\n0 0 float sum -1 0.30 0.00 0.00 0 0.3 0.00 0.00 0\n" +
           "1000000 250000 float sum -1 5.00 100.00 150.00 0\n" + all_reduce_row +
           "2000000000 500000000 float sum -1 200");
  EXPECT_EQ(harvest.measurements.collectives.size(), 1);
  EXPECT_THAT(reasons(harvest), ElementsAre(HasSubstr("other output"), HasSubstr("size 0"),
                                            HasSubstr("disagree"), HasSubstr("cut short")));
  EXPECT_THAT(reasons(read(ranks(1, 4) + "1000000000 62500000 float none 0 10000 100.00 75.00 0\n")),
              ElementsAre(HasSubstr("scatter")));
}

TEST(NcclLog, FlagsSupplyOnlyWhatTheLogOmits) {
  EXPECT_THAT(refusal(gather_row), AllOf(HasSubstr("logs/sample, line 1"), HasSubstr("--op")));
  EXPECT_THAT(refusal(gather_row, {{"--op", "all_reduce"}}), HasSubstr("not all_reduce"));
  EXPECT_THAT(refusal(gather_row, {{"--op", "all_gather"}}),
              AllOf(HasSubstr("4 ranks"), HasSubstr("--nodes")));
  EXPECT_THAT(refusal(all_reduce_row, {{"--nodes", "3"}}), HasSubstr("evenly"));
  EXPECT_THAT(collectives(gather_row, {{"--op", "all_gather"}, {"--nodes", "4"}, {"--nodes", "sample=2"}}),
              ElementsAre("all_gather 1000000000 B 2x2 10000 us"));
  EXPECT_THAT(collectives(ranks(1, 4) + all_reduce_row, {{"--nodes", "4"}}), ElementsAre(HasSubstr("1x4")));
  const std::string of_many = "1000000000 250000000 float sum -1 10000 100.00 199.80 0\n";
  EXPECT_THAT(refusal(of_many), HasSubstr("--gpus"));
  EXPECT_THAT(refusal(of_many, {{"--gpus", "16"}}), HasSubstr("not those of all_reduce on the 16 GPUs"));
  EXPECT_THAT(collectives(of_many, {{"--gpus", "1024"}, {"--nodes", "128"}}),
              ElementsAre(HasSubstr("128x8")));
}

TEST(NcclLog, DoesNotTrustAShortenedListOfRanks) {
  EXPECT_THAT(refusal(ranks(1, 2) + "...\n" + all_reduce_row), HasSubstr("its 4 ranks"));
}

TEST(NcclLog, WarnsOfAnotherGpuAndOfWrongResults) {
  EXPECT_THAT(read(ranks(1, 4) + all_reduce_row).warnings, IsEmpty());
  EXPECT_THAT(
      read(ranks(1, 4, "A100-SXM4-40GB") + "1000000000 250000000 float sum -1 10000 100.00 150.00 3\n")
          .warnings,
      ElementsAre(HasSubstr("'A100-SXM4-40GB', but --node is h100"), HasSubstr("wrong results")));
}

TEST(CollectiveTable, ReadsOursAndAiconfigurators) {
  EXPECT_THAT(collectives("op;gpus;nodes;size;time (ms)\nAllReduce;16;2;1MiB;0,25\n"),
              ElementsAre("all_reduce 1048576 B 2x8 250 us"));
  EXPECT_THAT(collectives("op_name,nccl_dtype,num_gpus,message_size,latency\nalltoall,half,4,1000,0.02\n"),
              ElementsAre("all_to_all 2000 B 1x4 20 us"));
  EXPECT_THAT(refusal("op,gpus,nodes,bytes,time\nall_reduce,8,1,1024,5\n"),
              HasSubstr("line 2: time: it has no unit"));
  EXPECT_THAT(refusal("op,gpus,nodes,bytes,time_s\nall_reduce,16,1,1024,5\n"),
              HasSubstr("16 GPUs in a node"));
}

TEST(GemmTable, EveryWayToGiveTheTimeGivesTheSame) {
  for (const char* table :
       {"m,n,k,time_s\n10000,10000,10000,0.004", "K;N;M;Time (ms)\n10 000;10000;10000;4,0",
        "m,n,k,latency\n10000,10000,10000,4000", "m,n,k,latency\n10000,10000,10000,4",
        "m,n,k,time\n10000,10000,10000,4 ms", "| m | n | k | TFLOPS |\n|-|-|-|-|\n|1e4|1e4|1e4|500|"}) {
    const std::vector<GemmPoint> gemms = read(table, {{"--precision", "fp8"}}).measurements.gemms;
    ASSERT_EQ(gemms.size(), 1) << table;
    EXPECT_NEAR(gemms[0].time_s, 0.004, 1e-12) << table;
    EXPECT_EQ(gemms[0].gemm.precision, Precision::Fp8);
  }
}

TEST(GemmTable, WarnsOfAColumnThatItDoesNotRead) {
  EXPECT_THAT(read("batch,m,n,k,time_ms\n8,1000,1000,1000,4", {{"--precision", "bf16"}}).warnings,
              ElementsAre(HasSubstr("'batch'")));
}

TEST(GemmTable, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT(refusal("m,n,k,time_ms\n1,2,3,4"), HasSubstr("--precision"));
  EXPECT_THAT(refusal("m,n,k,time\n10000,10000,10000,0.1"), HasSubstr("no unit"));
  EXPECT_THAT(refusal("m,n,k,time_ms\n1,-2,3,4"), HasSubstr("line 2: n: '-2'"));
  EXPECT_THAT(reasons(read("m,n,k,dtype,time_ms\n1,2,3,int4,4")), ElementsAre(HasSubstr("precision")));
}

TEST(SuperBench, ReadsEachNodeAndSkipsFailedRuns) {
  const Harvest harvest = read(
      R"({"node": "a", "mem-bw/d2h_bw": NaN, "gemm-flops/BF16_TC:0": 500000, "mem-bw/h2d_bw:1": 50, "cublaslt-gemm/fp8e4m3_0_1000_2000_500_flops": 2})"
      "\n"
      R"({"mem-bw/h2d_bw": 1, "mem-bw/return_code": 32, "nccl-bw:gdr-only/allreduce_1000000_time": 9,)"
      R"( "nccl-bw/allreduce_1000000_time": 10, "nccl-bw/allreduce_1000000_algbw": 100, "nccl-bw/allreduce_1000000_busbw": 175})");
  const Measurements& found = harvest.measurements;
  ASSERT_EQ(found.gemms.size(), 2);
  EXPECT_NEAR(found.gemms[0].time_s, 1e-3, 1e-12);
  EXPECT_NEAR(found.gemms[1].time_s, 2 * 16384.0 * 16384 * 16384 / 500e12, 1e-12);
  EXPECT_THAT(found.bandwidths, ElementsAre(testing::Field(&BandwidthPoint::bytes_per_s, 50e9)));
  ASSERT_EQ(found.collectives.size(), 1);
  EXPECT_EQ(found.collectives[0].gpus_per_node, 8);
  EXPECT_EQ(found.collectives[0].origin.line, 2);
  EXPECT_THAT(reasons(harvest), Contains(HasSubstr("failed")));
}

TEST(Nvbandwidth, ReadsSingleCopiesWithoutTheDiagonal) {
  const Harvest harvest = read(
      "Running device_to_device_memcpy_read_ce.\nmemcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\n"
      "    0    1\n 0  N/A  370.50\n 1  371.50  0.00\n\nSUM device_to_device_memcpy_read_ce 742.00\n"
      "Running host_to_device_bidirectional_memcpy_ce.\n    0\n 0  40.00\n");
  using testing::Field;
  EXPECT_THAT(harvest.measurements.bandwidths, ElementsAre(Field(&BandwidthPoint::bytes_per_s, 370.5e9),
                                                           Field(&BandwidthPoint::bytes_per_s, 371.5e9)));
  EXPECT_EQ(harvest.skipped.size(), 1);
}

TEST(AzureReport, ReadsItsThreeKindsOfTable) {
  const std::string report =
      "# Benchmark Results\n## System Specifications\n### GEMM\nIn FP8, warm.\n| 1000 | 1000 | 1000 | 2.0 |\n"
      "### HBM Bandwidth\n| Copy | 2.5 |\n## NCCL Bandwidth\n| 67M | 117.440512 |\n";
  const Measurements found = read(report).measurements;
  EXPECT_NEAR(found.gemms.at(0).time_s, 1e-3, 1e-12);
  EXPECT_EQ(found.gemms.at(0).gemm.precision, Precision::Fp8);
  EXPECT_DOUBLE_EQ(found.memory_kernels.at(0).bytes / found.memory_kernels.at(0).time_s, 2.5e12);
  EXPECT_THAT(collectives(report), ElementsAre("all_reduce 67108864 B 1x8 1000 us"));
}

TEST(KernelsFile, ReadsEveryListOfTheSample) {
  std::string text = read_text_file(in_source("tests/kernels/made-up-sample.json"));
  const Measurements found = read(text).measurements;
  EXPECT_THAT(found.gemms, Contains(testing::Field(&GemmPoint::load, GpuLoad::Sustained)));
  EXPECT_THAT(found.memory_kernels, Contains(testing::Field(&MemoryPoint::bytes, 0)));
  EXPECT_THAT(found.bandwidths, Contains(testing::Field(&BandwidthPoint::path, CopyPath::PeerToPeer)));
  EXPECT_THAT(found.collectives, Contains(testing::Field(&CollectivePoint::op, CollectiveOp::AllToAll)));
  text.replace(text.find("\"median\""), 8, "\"middle\"");
  EXPECT_THAT(refusal(text), HasSubstr("median: expected a number"));
  EXPECT_THAT(refusal(R"({"format": "fleetdrill-calibrate", "version": 2})"), HasSubstr("version is 2"));
}

TEST(Readers, RefuseWhatHoldsNoMeasurements) {
  for (const char* text : {"", "# nThread 1 nGpus 1\n", "a,b\n1,2\n", R"({"version": 1})"}) {
    EXPECT_THAT(refusal(text), HasSubstr("logs/sample: found no measurements")) << text;
  }
}

TEST(Readers, TakeEveryRowOfThePublicLogs) {
  const char* data = std::getenv("FLEETDRILL_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "FLEETDRILL_DATA does not name the folder of measurements";
  }
  int files = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(std::filesystem::path(data) / "nccl")) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_regular_file() || name.ends_with(".csv") ||
        name.find("scatter_debug") != std::string::npos) {
      continue;
    }
    const std::string text = read_text_file(entry.path());
    const auto is_row = [](std::string_view line) {
      const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
      return (has(" float ") || has(" double ")) && !has(" 0             0 ");
    };
    const bool one_node = name.find("n1_") != std::string::npos;
    const Flags flags = {{"--nodes", one_node ? "1" : "2"},
                         {"--gpus", "16"},
                         {"--op", name.find("alltoall") != std::string::npos ? "all_to_all" : "all_gather"}};
    EXPECT_EQ(std::ssize(collectives(text, flags)), std::ranges::count_if(lines_of(text), is_row)) << name;
    ++files;
  }
  EXPECT_GT(files, 20);
}

}  // namespace
}  // namespace fleetdrill

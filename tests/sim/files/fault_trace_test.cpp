#include "sim/files/fault_trace.hpp"

#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/complaint.hpp"
#include "tests/support/temp_folder.hpp"

namespace fleetdrill {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

/// "START-END NODE KIND;" for each record, in seconds.
std::string outages_in(const std::string& text) {
  std::string outages;
  for (const TraceRecord& record : parse_fault_trace(text, "trace")) {
    outages += fmt::format("{}-{} {}{}{};", record.start_s, record.end_s, record.node,
                           record.kind.empty() ? "" : " ", record.kind);
  }
  return outages;
}

void expect_outages(const Cases& cases) {
  for (const auto& [text, outages] : cases) {
    EXPECT_EQ(outages_in(text), outages) << text;
  }
}

void expect_refusals(const Cases& cases) {
  for (const auto& refused : cases) {
    EXPECT_THAT(complaint_of([&] { outages_in(refused.first); }), HasSubstr(refused.second)) << refused.first;
  }
}

std::string event(const std::string& node, double day, const std::string& edge, const std::string& cause) {
  return fmt::format(R"({{"node_id": "{}", "event_time": {}, "event_type": "fault_{}",
      "fault_type": {{"Level": "Hardware", "Class": "GPU", "Desc": "{}"}}}},)",
                     node, day, edge, cause);
}

TEST(CsvTrace, EveryLayoutGivesTheSameRecords) {
  for (const std::string text : {
           "start,end,node,kind\n90s,1.5h,n1,gpu_crash\n2h,,n2,\n",
           "90s,1.5h,n1,gpu_crash\n2h,,n2",
           "Outages of March\n\n2h,,n2\n90s,1.5h,n1,gpu_crash\n",
           "90s;1,5h;n1;gpu_crash\n2h;;n2\n",
           "sep=;\nStart;END;Node;Kind\n90 s;1,5 h;n1;gpu_crash\n;;;\n2h;NA;n2;\n",
           "[Export] \"March, all\nmade,2024-04-01\n\nkind\tHost name\tticket\tEnd Time\tstart\n"
           "gpu_crash\tn1\t17\t1h30min\t90s\n\tn2\t18\t\t2h\n",
           "\"start\", \"end\", \"node\", \"kind\", \"note\"\n"
           "\"90s\", \"1,5h\", \" n1\u00A0\", gpu_crash, \"said \"\"hi\"\",\nthen left\"\n2h,,n2\n",
           "# start,end,node,kind\n90s,1.5h,n1,gpu_crash\n#1h,2h,n9\n2h,-,n2\n",
           "| start | end | node | kind |\n|---|---|---|---|\n| 90s | 1.5h | n1 | gpu_crash |\n| 2h | | n2 | "
           "|\n",
           "start_s,end (h),node,kind\n90,1.5,n1,gpu_crash\nstart_s,end (h),node,kind\n2h,,n2,\n",
       }) {
    EXPECT_EQ(outages_in(text), "90-5400 n1 gpu_crash;7200-inf n2;") << text;
  }
}

TEST(CsvTrace, RecordsKnowTheirFileAndLine) {
  const TempFolder folder;
  const std::vector<TraceRecord> records = read_fault_trace(
      folder.write("t.json", "start,end,node,note\r\n1h,1h,a,\"two\r\nlines\"\r\n\r\n2h,3h,b\r\n"));
  ASSERT_EQ(records.size(), 2U);
  EXPECT_THAT(records[1].origin, testing::EndsWith("t.json, line 5"));
}

TEST(CsvTrace, OtherNumbersSettleAnAmbiguousOne) {
  expect_outages({
      {"start_s,end_s,node\n1.500,2,a", "1.5-2 a;"},
      {"start_s;end_s;node\n1,500;2,25;a", "1.5-2.25 a;"},
      {"start_s;end_s;node\n2,25;1.500;a", "2.25-1500 a;"},
      {"start_s,end_s,node\n0.5,\"1,500\",a", "0.5-1500 a;"},
      {"start_s;end_s;node\n1 234,5;1.234.567;a", "1234.5-1234567 a;"},
      {"start_s,end_s,node\n1e3,1.5E+3,a", "1000-1500 a;"},
  });
  expect_refusals({
      {"start_s;end_s;node\n1;1,500;a", "line 2: end: '1,500' is ambiguous: write 1.5000 if"},
      {"start_s;end_s;node\n1;1.500;a", "or 1500 if for thousands"},
      {"start_s;end_s;node\n0.5;0,75;a\n1;1,500;b", "line 3: end: '1,500' is ambiguous"},
      {"start_s;end_s;node\n1;1,50,0;a", "'1,50,0' is not a number"},
  });
}

TEST(CsvTrace, DatesCountFromTheEarliestStart) {
  const std::string expected = "0-90000 a;86400-inf b;";
  expect_outages({
      {"2024-02-29 13:00,,b\n2024-02-28 13:00:00,2024-02-29 14:00,a", expected},
      {"2024-02-28T13:00:00Z,2024-02-29T15:00+01:00,a\n2024-02-29 08:00:00 -0500,,b", expected},
      {"2024/2/28 11:00 AM,2024/2/29 12:00 PM,a\n2024/2/29 11:00,,b", expected},
      {"01.02.2024;02.02.2024 01:00;a\n02.02.2024;;b", expected},
      {"12/02/2024,13/02/2024 1:00,a\n13/02/2024,,b", expected},
      {"2/12/2024,2/13/2024 1:00,a\n2/13/2024,,b", expected},
      {"31 Dec 2023,\"January 1, 2024 01:00\",a\n1-Jan-2024,,b", expected},
      {"2024-03-01 00:00:00.25,2024-03-01 00:00:01.5,a", "0-1.25 a;"},
      {"start_s,end_s,node\n1700000000,1700090000,a\n1700086400,,b", expected},
  });
}

TEST(CsvTrace, DoubtfulTimesAreRefusedWithTheFix) {
  expect_refusals({
      {"start,end,node\n90,100,a", "trace, line 2: start: '90' has no unit"},
      {"start_s,end,node\n90,100,a", "give the unit in the header, like end_s or end (h)"},
      {"start (weeks),end (weeks),node\n1,2,a", "'1' has no unit"},
      {"2h,1h,a", "line 1: the end '1h' is before the start '2h'"},
      {"-1h,1h,a", "'-1h' is before the start of the run"},
      {"01:30,02:30,a", "could be a time of day or a length of time"},
      {"01/02/2024,03/02/2024,a", "'01/02/2024' is ambiguous: the day or the month could come first"},
      {"13/02/2024,02/14/2024,a", "some dates in this file have the day first"},
      {"24-03-01,,a", "is ambiguous without a year of four digits"},
      {"2024-03-01,,a\n2023-02-29,,b", "line 2: start: '2023-02-29' is not a date of the calendar"},
      {"2024-03-01 25:00,,a", "has no valid time of day"},
      {"2024-03-01 10:00 CST,,a", "ends in something other than Z"},
      {"2024-03-01 10:00Z,2024-03-01 12:00,a", "has no time zone, unlike the first date"},
      {"2024-03-01,2h,a", "'2h' is not a date"},
      {"1h,2024-03-01,a", "'2024-03-01' is a date"},
      {"start_s,end_s,node\n1700000000000,,a", "is its unit right?"},
      {"start_s,end_s,node\n5,,a\n1700000000,,b", "line 3: the fault starts"},
      {"start_s,end_s,node\ninf,,a", "'inf' is not a time"},
  });
}

TEST(CsvTrace, DamagedTablesAreRefused) {
  expect_refusals({
      {"", "found no table; expected the columns start,end,node[,kind]"},
      {"1h 2h a", "ends before the column 'end'"},
      {"start,duration,node\n1h,2h,a", "line 1: the header has no column 'end'"},
      {"von,bis,knoten\n1h,2h,a", "line 1: this is neither a known header nor data"},
      {"start,end,node,knid\n1h,2h,a,gpu_crash", "the column 'knid' is unknown. Did you mean 'kind'?"},
      {"start,end,host,server\n1h,2h,a,b", "both 'host' and 'server' could be the column 'node'"},
      {"start,end,node\n1h,2h,a,gpu_crash", "the cell 'gpu_crash' is beyond the 3 columns"},
      {"node,start,end\na,1h", "line 2: the row 'a' ends before the column 'end'"},
      {"1h,2h,a\nstart,end,node\n3h,4h,b", "line 1: this looks like data, but the header is on line 2"},
      {"1h,2h,\"a\n3h,4h,b", "line 1: a quote opens here and is never closed"},
      {"1h,2h,\"a\n3h,4h,b\"", "spans several lines"},
      {"1h,2h,\"a\"b", "goes on after its closing quote"},
      {"start,end,node\n#REF!,2h,a", "start: '#REF!' is a spreadsheet's error"},
      {"1h,2h,a\n,2h,b", "line 2: the start is missing"},
      {"1h,2h,", "the node is missing"},
  });
}

TEST(JsonTrace, EventsPairByNodeAndType) {
  const std::string text = "// days\n[" + event("a", 0.5, "start", "lost") + event("a", 1, "start", "hot") +
                           event("b", 1, "end", "hot") + event("b", 1, "start", "hot") +
                           event("a", 2, "end", "hot") + event("a", 3, "end", "lost") +
                           event("a", 4, "start", "lost") + "]";
  EXPECT_EQ(outages_in(text), "43200-259200 a;86400-172800 a;86400-86400 b;345600-inf a;");
  const TraceRecord first = parse_fault_trace(text, "trace").front();
  EXPECT_EQ(first.detail, "Hardware: GPU: lost");
  EXPECT_EQ(first.origin, "trace, line 2");
  EXPECT_EQ(outages_in("[]"), "");
}

TEST(JsonTrace, DamagedEventsAreRefused) {
  expect_refusals({
      {"[" + event("a", 2, "start", "hot") + event("a", 1, "end", "hot") + "]",
       "line 2: this fault_end on 'a' has no fault_start"},
      {"[" + event("a", 1, "start", "hot") + event("a", 2, "end", "cold") + "]", "'Hardware: GPU: cold'"},
      {"[" + event("a", 1, "begin", "hot") + "]", "event_type: expected 'fault_start' or 'fault_end'"},
      {"[" + event("a", -1, "start", "hot") + "]", "event_time: expected a number of days"},
      {"[" + event("", 1, "start", "hot") + "]", "node_id: expected"},
      {R"([{"node_id": "a"}])", "the key 'fault_type' is missing"},
      {"[1]", "expected an object"},
      {R"({"events": []})", "expected a list of events"},
  });
}

}  // namespace
}  // namespace fleetdrill

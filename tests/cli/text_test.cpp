#include <map>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "cli/comparison_text.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "tests/support/made_up_runs.hpp"

namespace fleetdrill {
namespace {

using std::nullopt;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::size_t widest_line(const std::string& text) {
  std::istringstream lines(text);
  std::size_t widest = 0;
  for (std::string line; std::getline(lines, line);) {
    widest = std::max(widest, display_width(line));
  }
  return widest;
}

/// A job of 100,000 s that redoes about `redone_s` of it.
std::map<std::string, Samples> job_losing(double redone_s, const std::string& job = "llm") {
  std::map<std::string, Samples> metrics = {{"fleet.faults", {3, 4, 8}}, {"fleet.mttd_s", {60, nullopt, 90}}};
  for (const double spread : {0.9, 1.0, 1.1}) {
    const double productive_s = 99'000 - redone_s * spread;
    metrics[job + ".goodput"].emplace_back(productive_s / 100'000);
    metrics[job + ".time.productive_s"].emplace_back(productive_s);
    metrics[job + ".time.checkpoint_s"].emplace_back(1000);
    metrics[job + ".time.redone_s"].emplace_back(redone_s * spread);
    metrics[job + ".time.waiting_s"].emplace_back(0);
  }
  return metrics;
}

TEST(Terminal, ControlCharactersAreSpelledOut) {
  EXPECT_EQ(printable("Zürich\x1B[2J\r\n\xC2\x9B\xFF\xE2\x80\xA8"),
            R"(Zürich\x1b[2J\x0d\x0a\u009b\xff\u2028)");
}

TEST(Terminal, WidthCountsColumnsAndNotBytes) {
  EXPECT_EQ(display_width("± ü"), 3U);
  EXPECT_EQ(display_width("東京"), 4U);
  EXPECT_EQ(shortened("ü-a-very-long-name-17", 10), "ü-a-…me-17");
  EXPECT_EQ(paragraph("one twö three extraordinary", 7), "one twö\nthree\nextraordinary\n");
}

TEST(Table, AlignsAndWrapsItsLastColumn) {
  Table table({Align::Left, Align::Right, Align::Left});
  table.add({"Zürich", "1", std::string(85, 'x') + " wrapped"});
  table.add({"a", "100"});
  EXPECT_EQ(table.render(), "Zürich    1  " + std::string(85, 'x') + "\n             wrapped\na       100\n");
  EXPECT_TRUE(table.fits());
  table.add({std::string(90, 'y')});
  EXPECT_FALSE(table.fits());
}

TEST(ComparisonText, TwoPolicies) {
  MadeUpRuns runs;
  runs.add("static", job_losing(20'000)).add("adaptive", job_losing(2000));
  EXPECT_EQ(comparison_text("Title", runs.comparison()), R"(Title
  static    made up
  adaptive  made up
Means over 3 seeds of 1 d; differences from 'static', seed by seed; ± is the 95% interval.

              static  adaptive       difference
fleet.faults    5.00      5.00             same
fleet.mttd_s  75.0 s    75.0 s             same  (2 of 3 seeds)
llm.goodput    79.0%     97.0%  +18.0 ± 4.5 pts  better

Where the lost GPU-hours of 'llm' went
              static  adaptive       difference
  redone      20,000     2,000  -18,000 ± 4,471  A meaning as long as any of the real ones are
  checkpoint   1,000     1,000             same  A meaning as long as any of the real ones are
  total       21,000     3,000  -18,000 ± 4,471  of 100,000 GPU-hours in all

'static' loses 18,000 more GPU-hours than 'adaptive' (95% interval 13,529 to 22,471); the largest
cause, at 18,000, is 'redone': A meaning as long as any of the real ones are.
)");
}

TEST(ComparisonText, AnIntervalAroundZeroEarnsNoVerdict) {
  MadeUpRuns runs;
  runs.add("a", {{"w.goodput", {0.5, 0.6, 0.7}}}).add("b", {{"w.goodput", {0.7, 0.5, 0.8}}});
  EXPECT_THAT(comparison_text("", runs.comparison()), HasSubstr("+6.7 ± 37.9 pts\n"));
}

TEST(ComparisonText, OnePolicyShowsItsOwnIntervals) {
  MadeUpRuns runs;
  const std::string text = comparison_text("", runs.add("only", job_losing(20'000)).comparison());
  EXPECT_THAT(text, ContainsRegex("llm.goodput +79.0 ± 5.0%"));
  EXPECT_THAT(text, Not(HasSubstr("difference")));
}

TEST(ComparisonText, ManyPoliciesWithLongNamesFitThePage) {
  for (const int policies : {2, 3, 9}) {
    MadeUpRuns runs;
    for (int policy = 0; policy < policies; ++policy) {
      runs.add(std::string(60, 'p') + std::to_string(policy),
               job_losing(9000.0 * (10 - policy), std::string(60, 'w')), 131'072);
    }
    const std::string text =
        comparison_text(std::string(50, 't') + " " + std::string(70, 't'), runs.comparison());
    EXPECT_LE(widest_line(text), page_width) << text;
    for (int policy = 0; policy < policies; ++policy) {
      EXPECT_THAT(text, ContainsRegex("…p+" + std::to_string(policy)));
    }
  }
}

TEST(ComparisonText, NotesAreMergedForEachPolicy) {
  MadeUpRuns runs;
  runs.add("a", job_losing(1)).add("b", job_losing(1)).add("c", job_losing(1));
  runs.note(0, 1, "First.").note(0, 2, "Second.").note(2, 0, "Alone.");
  EXPECT_THAT(
      merge_notes(runs.comparison()),
      testing::ElementsAre("'a', seed 2: First.", "'a' has notes in 2 of 3 seeds; --json lists them all.",
                           "'c', seed 1: Alone."));
}

}  // namespace
}  // namespace fleetdrill

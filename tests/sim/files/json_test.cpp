#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "tests/support/complaint.hpp"

namespace fleetdrill {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string one_line(const Value& value) { return to_json(value, JsonLayout::OneLine); }

std::string refusal_of(const std::string& text) {
  return complaint_of([&] { parse_json(text, "a.json"); });
}

TEST(JsonReader, EveryValueKnowsItsLine) {
  const Value root = parse_json(R"(// first
{
  "number": 1
  , /* a comment
  of two lines */ "text": "x",
  "list": [
    2.5
    ,
    true, null,
    {}
  ],
  "late":

    -3
})",
                                "a.json");
  EXPECT_EQ(root.origin().describe(), "a.json, line 2");
  EXPECT_EQ(root.find("number")->origin().line, 3);
  EXPECT_EQ(root.find("text")->origin().line, 5);
  EXPECT_EQ(root.find("late")->origin().line, 14);
  std::vector<int> lines = {root.find("list")->origin().line};
  for (const Value& item : root.find("list")->items()) {
    lines.push_back(item.origin().line);
  }
  EXPECT_THAT(lines, testing::ElementsAre(6, 7, 9, 9, 10));
}

TEST(JsonReader, CommentsAndTrailingCommasGoButTextStays) {
  EXPECT_EQ(one_line(parse_json(R"({"b": ["a/node*/gpu*", "// \",]", /**/], "a": {"c": 1, // "
  },})",
                                "a.json")),
            R"({"a": {"c": 1}, "b": ["a/node*/gpu*", "// \",]"]})");
}

TEST(JsonReader, DuplicateKeyNamesBothLines) {
  EXPECT_EQ(refusal_of("{\n\"nodes\": 1,\n\"x\": {\"nodes\": 2},\n\"nodes\": 3}"),
            "a.json, line 4: the key 'nodes' is given twice, first on line 2");
}

TEST(JsonReader, MistakesAreNamedInPlainWords) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "line 1: the input is empty"},
      {" // only this\n", "line 1: the input is empty"},
      {"{\n\"a\": [1,\n2\n\n", "line 3: the input ends before the '[' of line 2 is closed"},
      {"{\"a\": 1\n\"b\": 2}", "line 2: expected ',' or '}', but found '\"b\"'; is a comma missing"},
      {"{\"a\": 5min}", "a value with a unit goes in quotes"},
      {"{\"a\": [1\n}", "line 2: expected ']' to close the '[' of line 1, but found '}'"},
      {"{\"a\" = 1}", "expected ':' after the key, but found '='"},
      {"{a: 1}", "expected a key in double quotes, but found 'a'"},
      {"{\"a\": ecmp}", "expected a value, but found 'ecmp'; text goes in double quotes"},
      {"{\"a\": ,}", "expected a value, but found ','"},
      {"[,]", "expected a value, but found ','"},
      {"[1,,]", "expected a value, but found ','"},
      {"{'a': 1}", "straight double quotes"},
      {"{“a”: 1}", "straight double quotes"},
      {"{\"a\":\u00A0 1}", "the character U+00A0"},
      {"\n# note\n{}", "line 2: a comment starts with //"},
      {"{\n/* open\n}", "line 2: this comment is never closed"},
      {"{\"a\": \"open,\n\"b\": 1}", "line 1: the text '\"open,' has no closing quote"},
      {R"({"file": "C:\data"})", "write a backslash as \\\\"},
      {"[\"a\tb\"]", "holds a tab"},
      {"[1e999]", "the number '1e999' is too large"},
      {"{}\n}", "line 2: found '}' after the end"},
      {"{}\0{\"hidden\": 1}"s, "cannot stand outside quotes"},
      {std::string(200'000, '['), "line 1: the input is nested more than 64 levels deep"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal_of(text), HasSubstr(cause)) << text.substr(0, 80);
  }
}

TEST(JsonReader, EveryTruncationIsRefusedWithItsLine) {
  const std::string whole = R"({"a": [1.5e3, true, null, "x\u00e9"], /* c */ "b": {"c": -2}})";
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(refusal_of(whole.substr(0, length)), testing::StartsWith("a.json, line 1: ")) << length;
  }
}

TEST(JsonReader, ReadsALargeMapInItsWorstOrder) {
  constexpr int entries = 100'000;
  std::string text = "{";
  for (int index = entries; index > 0; --index) {
    text += "\"" + std::to_string(1'000'000 + index) + "\": 0,\n";
  }
  const Value map = parse_json(text + "}", "a.json");
  EXPECT_EQ(map.keys().size(), static_cast<std::size_t>(entries));
  EXPECT_EQ(map.items().front().origin().line, entries);
}

TEST(JsonReader, OverrideIsJsonOrElseAString) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"12", "12"},
                                                                  {"null", "null"},
                                                                  {"\"12\"", "\"12\""},
                                                                  {"5min", "\"5min\""},
                                                                  {"", "\"\""},
                                                                  {"1//2", "\"1//2\""},
                                                                  {"[draft]", "\"[draft]\""},
                                                                  {"[1, 2,]", "[1, 2]"},
                                                                  {"a/node*/gpu*", "\"a/node*/gpu*\""}};
  for (const auto& [text, json] : cases) {
    EXPECT_EQ(one_line(parse_override(text, "--set")), json);
  }
  EXPECT_EQ(parse_override(R"({"a": 1})", "--set").find("a")->origin().describe(), "--set");
  EXPECT_EQ(complaint_of([] { parse_override(R"({"a": 1, "a": 2})", "--set"); }),
            "--set: the key 'a' is given twice");
  EXPECT_THAT(complaint_of([] { parse_override("\xFF", "--set"); }), HasSubstr("not valid UTF-8"));
}

TEST(JsonWriter, NumbersAreShortAndFinite) {
  EXPECT_EQ(one_line(to_value(std::vector{3.0, -0.0, 0.1, 12935233536.0, 1e-7, 1e300})),
            "[3, 0, 0.1, 12935233536, 1e-07, 1e+300]");
  EXPECT_THROW(to_json(Value::number(std::nan(""))), InternalError);
  EXPECT_THROW(to_json(Value::number(HUGE_VAL)), InternalError);
}

TEST(JsonWriter, EveryDoubleReadsBackExactly) {
  std::uint64_t bits = 1;
  for (int trial = 0; trial < 5000; ++trial, bits += 0x9E3779B97F4A7C15U) {
    const auto number = std::bit_cast<double>(bits);
    if (std::isfinite(number)) {
      ASSERT_EQ(parse_json(to_json(Value::number(number)), "").as_number(), number);
    }
  }
}

TEST(JsonWriter, TextIsValidAndSafeOnATerminal) {
  EXPECT_EQ(to_json(Value::text("\"Zürich\\\n\x1B\x7F\xC2\x9B\xFF")),
            "\"\\\"Zürich\\\\\\n\\u001b\\u007f\\u009b\uFFFD\"");
}

TEST(JsonWriter, IndentsOnlyWhatIsNested) {
  EXPECT_EQ(to_json(parse_json(R"({"b": [{"y": null, "x": true}], "a": [1, 2], "c": {}})", "")), R"({
  "a": [1, 2],
  "b": [
    {"x": true, "y": null}
  ],
  "c": {}
})");
}

}  // namespace
}  // namespace fleetdrill

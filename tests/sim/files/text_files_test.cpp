#include <array>
#include <filesystem>
#include <string>

#include <gmock/gmock.h>
#include <unistd.h>

#include "sim/files/descriptor.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/text_file.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/temp_folder.hpp"

namespace fleetdrill {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string read_back(const std::string& bytes) {
  const TempFolder folder;
  return read_text_file(folder.write("file.txt", bytes));
}

std::string refusal_of(const std::string& bytes) {
  return complaint_of([&] { read_back(bytes); });
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }

  Descriptor read_end;
  Descriptor write_end;
};

TEST(TextFile, EveryWayOfSavingGivesTheSameText) {
  const std::string text = "a\nü😀\n";
  EXPECT_EQ(read_back(text), text);
  EXPECT_EQ(read_back("\xEF\xBB\xBF" + text), text);
  EXPECT_EQ(read_back("a\r\nü😀\r\n\x1A"), text);
  EXPECT_EQ(read_back("a\rü😀\r"), text);
  const std::string little_endian = "a\0\n\0\xFC\0\x3D\xD8\0\xDE\n\0"s;
  const std::string big_endian = "\0a\0\n\0\xFC\xD8\x3D\xDE\0\0\n"s;
  EXPECT_EQ(read_back("\xFF\xFE" + little_endian), text);
  EXPECT_EQ(read_back("\xFE\xFF" + big_endian), text);
  EXPECT_EQ(read_back(little_endian), text);
  EXPECT_EQ(read_back(big_endian), text);
}

TEST(TextFile, WhatIsNotTextIsNamedWithItsLine) {
  EXPECT_THAT(refusal_of("one\r\ntwo\r\nZ\xFCrich"),
              HasSubstr("file.txt, line 3: the byte 0xFC is not UTF-8"));
  EXPECT_THAT(refusal_of("one\ntw\0o"s), HasSubstr("line 2: the byte 0x00"));
  EXPECT_THAT(refusal_of("overlong \xC0\xAF"), HasSubstr("0xC0"));
  EXPECT_THAT(refusal_of("\xFF\xFE\n\0\0\xDE\x61\0"s), HasSubstr("line 2: this is not valid UTF-16"));
  EXPECT_THAT(refusal_of("\xFF\xFE\x61"), HasSubstr("ends inside a character"));
  EXPECT_THAT(refusal_of("PK\x03\x04 and so on"), HasSubstr("save a table as CSV"));
  EXPECT_THAT(refusal_of("\x1F\x8B and so on"), HasSubstr("gunzip"));
}

TEST(TextFile, MissingFileFolderAndHugeFileAreNamed) {
  const TempFolder folder;
  EXPECT_THAT(complaint_of([&] { read_text_file(folder.path() / "absent.json"); }),
              HasSubstr("absent.json: there is no such file"));
  EXPECT_THAT(complaint_of([&] { read_text_file(folder.path()); }), HasSubstr("a folder, not a file"));
  EXPECT_EQ(read_text_file(folder.write("fits", std::string(2000, 'x')), 2000).size(), 2000U);
  EXPECT_THAT(complaint_of([&] { read_text_file(folder.write("huge", std::string(2001, 'x')), 2000); }),
              HasSubstr("larger than the limit of 2 kB"));
}

TEST(TextFile, PipesCanBeRead) {
  Pipe pipe;
  ASSERT_TRUE(write_all(pipe.write_end.number(), "piped\r\n"));
  pipe.write_end = {};
  EXPECT_EQ(read_text_file("/dev/fd/" + std::to_string(pipe.read_end.number())), "piped\n");
}

TEST(OutputFile, ReplacesTheFileAndLeavesNoDraft) {
  const TempFolder folder;
  const std::filesystem::path file = folder.write("result", "old, and longer");
  std::filesystem::create_hard_link(file, folder.path() / "held by a reader");
  write_file_atomically(file, "new");
  EXPECT_EQ(folder.read("result"), "new");
  EXPECT_EQ(folder.read("held by a reader"), "old, and longer");
  EXPECT_THAT(folder.list(), ElementsAre("held by a reader", "result"));
}

TEST(OutputFile, WritesThroughLinksAndIntoPipes) {
  const TempFolder folder;
  std::filesystem::create_symlink(folder.write("real", "old"), folder.path() / "link");
  write_file_atomically(folder.path() / "link", "new");
  EXPECT_EQ(folder.read("real"), "new");

  const Pipe pipe;
  write_file_atomically("/dev/fd/" + std::to_string(pipe.write_end.number()), "piped");
  std::string received;
  EXPECT_EQ(read_some(pipe.read_end.number(), received), 5);
}

TEST(OutputFile, FailureNamesTheFileAndLeavesNoDraft) {
  const TempFolder folder;
  folder.write("taken/inside", "");
  EXPECT_THAT(complaint_of<EnvironmentError>([&] { write_file_atomically(folder.path() / "taken", "new"); }),
              HasSubstr("taken: Is a directory"));
  EXPECT_THAT(folder.list(), ElementsAre("taken"));
}

TEST(OutputFile, FoldersAreMadeOrRefused) {
  const TempFolder folder;
  prepare_output_folder(folder.path() / "a/b");
  EXPECT_TRUE(folder.list("a/b").empty());
  EXPECT_THAT(complaint_of<EnvironmentError>([&] { prepare_output_folder(folder.write("file", "")); }),
              HasSubstr("cannot make the folder"));
}

}  // namespace
}  // namespace fleetdrill

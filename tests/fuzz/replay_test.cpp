#include <algorithm>
#include <filesystem>
#include <system_error>

#include <gmock/gmock.h>

#include "models/core/parameters.hpp"
#include "sim/interop/import_kind.hpp"
#include "tests/fuzz/fuzz_target.hpp"
#include "tests/fuzz/text_mutation.hpp"
#include "tests/support/places.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

class FuzzReplay : public testing::TestWithParam<FuzzTarget> {};

// A seed that is refused would leave the fuzzer at the reader's first check.
TEST_P(FuzzReplay, AcceptsItsSeeds) {
  ASSERT_THAT(GetParam().seeds(), testing::Not(testing::IsEmpty()));
  for (const fs::path& file : GetParam().seeds()) {
    EXPECT_EQ(GetParam().feed(bytes_in(file)).value_or("accepted"), "accepted") << file;
  }
}

TEST_P(FuzzReplay, SurvivesItsFindingsAndMutatedSeeds) {
  for (const fs::path& file : GetParam().findings()) {
    EXPECT_NO_THROW(GetParam().feed(bytes_in(file))) << file;
  }
  constexpr std::uint64_t mutations = 20;
  const std::vector<fs::path> seeds = GetParam().seeds();
  for (std::uint64_t draw = 0; draw < mutations; ++draw) {
    const fs::path& file = seeds.at(draw % seeds.size());
    EXPECT_NO_THROW(GetParam().feed(mutate_text(bytes_in(file), draw))) << file << ", mutation " << draw;
  }
}

INSTANTIATE_TEST_SUITE_P(, FuzzReplay, testing::ValuesIn(fuzz_targets()),
                         [](const testing::TestParamInfo<FuzzTarget>& target) {
                           std::string name(target.param.name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(FuzzTargets, IncludeEveryKindOfImport) {
  EXPECT_THAT(names_of(fuzz_targets()), testing::IsSupersetOf(names_of(import_kinds())));
}

TEST(FuzzTargets, OwnEveryFolderOfInputs) {
  std::vector<std::string> owners = names_of(fuzz_targets());
  // A build without the viewer lacks this one.
  owners.emplace_back("view-options");
  for (const char* kind : {"tests/fuzz/seeds", "tests/fuzz/findings"}) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(in_source(kind), missing)) {
      EXPECT_THAT(owners, testing::Contains(entry.path().filename().string())) << kind;
    }
  }
}

}  // namespace
}  // namespace fleetdrill

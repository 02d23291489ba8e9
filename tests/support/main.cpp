#include <cstdlib>
#include <string>

#include <gmock/gmock.h>

namespace {

/// Property tests draw the same cases in every run, unless RC_PARAMS names a seed, as in
/// RC_PARAMS="seed=7 max_success=10000".
void fix_rapidcheck_seed() {
  const char* const given = std::getenv("RC_PARAMS");
  const std::string parameters = given != nullptr ? given : "";
  if (parameters.find("seed=") == std::string::npos) {
    setenv("RC_PARAMS", ("seed=1 " + parameters).c_str(), 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  fix_rapidcheck_seed();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}

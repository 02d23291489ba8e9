#include "tests/support/dice.hpp"

#include <rapidcheck.h>

namespace fleetdrill {

// A smaller seed is no simpler a case, so there is nothing to shrink.
CaseDice::CaseDice()
    : stream_(*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()))) {}

}  // namespace fleetdrill

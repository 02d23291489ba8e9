#pragma once

#include <string>

#include <benchmark/benchmark.h>

namespace fleetdrill {

/// Google Benchmark exits with 0 whatever happens, so `main` reads this.
inline bool any_failed = false;

inline void fail(benchmark::State& state, const std::string& why) {
  any_failed = true;
  state.SkipWithError(why.c_str());
}

/// For a benchmark that times one child process itself.
inline void once(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

}  // namespace fleetdrill

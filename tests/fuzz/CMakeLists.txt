add_library(fleetdrill_fuzz_targets STATIC fuzz_target.cpp fuzz_targets.cpp text_mutation.cpp)
target_link_libraries(fleetdrill_fuzz_targets PUBLIC fleetdrill_test_support fleetdrill_cli fleetdrill_kernels)
if(FLEETDRILL_VIEWER)
  target_link_libraries(fleetdrill_fuzz_targets PRIVATE fleetdrill_view_options)
  set_source_files_properties(fuzz_targets.cpp PROPERTIES COMPILE_DEFINITIONS FLEETDRILL_HAS_VIEWER)
endif()

add_executable(fleetdrill-fuzz-tests replay_test.cpp)
target_link_libraries(fleetdrill-fuzz-tests PRIVATE fleetdrill_fuzz_targets)
gtest_discover_tests(fleetdrill-fuzz-tests TEST_PREFIX fuzz/ DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 300)

# Every build compiles libFuzzer's entry points, so that they cannot rot. Only a sanitized one can link them.
add_library(fleetdrill_fuzzer OBJECT fuzzer.cpp)
target_link_libraries(fleetdrill_fuzzer PUBLIC fleetdrill_fuzz_targets)
if(FLEETDRILL_SANITIZE)
  add_executable(fleetdrill-fuzz)
  target_link_libraries(fleetdrill-fuzz PRIVATE fleetdrill_fuzzer)
  target_link_options(fleetdrill-fuzz PRIVATE -fsanitize=fuzzer)
  # The libraries that read input tell the fuzzer what it has reached.
  foreach(library IN ITEMS calibration cli controller core files gate hardware injectors interop kernels monitoring
      policies profiles record report scenario studies study topology)
    target_compile_options(fleetdrill_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  if(FLEETDRILL_VIEWER)
    target_compile_options(fleetdrill_view_options PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endif()

foreach(target IN ITEMS fleetdrill_fuzz_targets fleetdrill-fuzz-tests fleetdrill_fuzzer)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

cmake_minimum_required(VERSION 3.25)
project(fleetdrill VERSION 0.1.0 LANGUAGES CXX)

option(FLEETDRILL_TESTS "Build the tests and benchmarks" ON)
option(FLEETDRILL_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid>=3.32 simgrid<3.34)

include(cmake/targets.cmake)

add_subdirectory(models)
add_subdirectory(injectors)
add_subdirectory(sim)
add_subdirectory(cli)

if(FLEETDRILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

pkg_check_modules(ImGui REQUIRED IMPORTED_TARGET GLOBAL imgui>=1.86)
pkg_check_modules(Stb REQUIRED IMPORTED_TARGET stb)
find_package(glfw3 3.3 REQUIRED)
find_package(OpenGL REQUIRED)
find_package(Threads REQUIRED)

# The library builds frames with no window, so that tests and benchmarks need no display.
fleetdrill_library(../viewer fleetdrill_map PkgConfig::ImGui Threads::Threads)

# Apart from the program, so that the fuzzer can link it.
add_library(fleetdrill_view_options STATIC program/view_options.cpp)
target_link_libraries(fleetdrill_view_options PUBLIC fleetdrill_viewer)

file(GLOB sources CONFIGURE_DEPENDS program/*.cpp)
list(FILTER sources EXCLUDE REGEX "/view_options.cpp$")
add_executable(fleetdrill-view ${sources})
target_link_libraries(fleetdrill-view PRIVATE fleetdrill_view_options fleetdrill_version PkgConfig::Stb glfw OpenGL::GL
  ${CMAKE_DL_LIBS})
target_include_directories(fleetdrill-view SYSTEM PRIVATE ${ImGui_INCLUDEDIR}/backends)

fleetdrill_library(engine fleetdrill_network)
# Private, so that no other target sees SimGrid. An imported target's headers count as system headers.
target_link_libraries(fleetdrill_engine PRIVATE PkgConfig::SimGrid)
fleetdrill_library(files fleetdrill_injectors fleetdrill_scheduling fleetdrill_serving nlohmann_json::nlohmann_json)
target_link_libraries(fleetdrill_files PRIVATE ${YAML_CPP_LIBRARIES})
fleetdrill_library(profiles fleetdrill_files fleetdrill_hardware)
fleetdrill_embed_files(fleetdrill_profiles sim/profiles/embedded_profiles.hpp
  ${PROJECT_SOURCE_DIR}/scenarios/profiles *.json)
fleetdrill_library(drill fleetdrill_files fleetdrill_scoring)
fleetdrill_library(scenario fleetdrill_drill fleetdrill_profiles fleetdrill_injectors fleetdrill_scoring fleetdrill_cost
  fleetdrill_serving fleetdrill_scheduling fleetdrill_incidents
  fleetdrill_change fleetdrill_power)
fleetdrill_library(run fleetdrill_record fleetdrill_scenario)
fleetdrill_library(schema fleetdrill_scenario)
fleetdrill_library(controller fleetdrill_scenario)
fleetdrill_library(calibration fleetdrill_scenario)
target_link_libraries(fleetdrill_calibration PRIVATE Eigen3::Eigen)
fleetdrill_library(interop fleetdrill_scenario)
fleetdrill_library(record fleetdrill_files fleetdrill_topology)
# Statistics and their wording are a target of their own, so that the viewer has them without the engine.
add_library(fleetdrill_figures STATIC studies/figures.cpp studies/statistics.cpp)
target_link_libraries(fleetdrill_figures PUBLIC fleetdrill_core)
fleetdrill_library(studies fleetdrill_record fleetdrill_engine fleetdrill_run fleetdrill_figures
  EXCEPT figures.cpp statistics.cpp)
fleetdrill_library(studies/plan fleetdrill_studies)
fleetdrill_library(studies/hunt fleetdrill_studies)
fleetdrill_library(gate fleetdrill_controller fleetdrill_studies)
fleetdrill_library(drill/monitoring fleetdrill_studies)
target_link_libraries(fleetdrill_monitoring PRIVATE PkgConfig::HttpLib)

# A target of its own, so that a new commit compiles one file.
add_custom_target(fleetdrill_stamp VERBATIM BYPRODUCTS version_stamp.cpp version_stamp.cmake
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
  -DOUT=${CMAKE_CURRENT_BINARY_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/stamp_version.cmake)
add_library(fleetdrill_version STATIC ${CMAKE_CURRENT_BINARY_DIR}/version_stamp.cpp)
target_link_libraries(fleetdrill_version PRIVATE fleetdrill_options)
add_dependencies(fleetdrill_version fleetdrill_stamp)

find_package(benchmark CONFIG REQUIRED)

add_executable(uiwire-microbench EXCLUDE_FROM_ALL micro.cc report.cc)
target_link_libraries(uiwire-microbench PRIVATE uiwire_query uiwire_sim
                      benchmark::benchmark)

add_executable(uiwire-bench EXCLUDE_FROM_ALL agent.cc growth.cc isolation.cc latency.cc main.cc
               flows.cc install.cc lab.cc monitoring.cc report.cc scale.cc soak.cc syncs.cc tunnel.cc
               captures.cc interfaces.cc transfers.cc web.cc)
target_link_libraries(uiwire-bench PRIVATE uiwire_rig uiwire_features nlohmann_json::nlohmann_json)
target_compile_definitions(uiwire-bench PRIVATE UIWIRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(count_syncs MODULE EXCLUDE_FROM_ALL count_syncs.cc)
set_target_properties(count_syncs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(uiwire-bench count_syncs)

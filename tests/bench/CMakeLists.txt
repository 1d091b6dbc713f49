find_package(benchmark CONFIG REQUIRED)

add_executable(uiwire-microbench EXCLUDE_FROM_ALL micro.cc report.cc)
target_link_libraries(uiwire-microbench PRIVATE uiwire_query uiwire_sim pugixml::pugixml
                      benchmark::benchmark)

add_executable(uiwire-bench EXCLUDE_FROM_ALL latency.cc main.cc report.cc scale.cc)
target_link_libraries(uiwire-bench PRIVATE uiwire_rig)
target_compile_definitions(uiwire-bench PRIVATE UIWIRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

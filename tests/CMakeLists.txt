find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

uiwire_library(uiwire_test_main SOURCES support/main.cc PUBLIC GTest::gmock absl::symbolize)

function(uiwire_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} uiwire_test_main)
  target_compile_definitions(${name} PRIVATE UIWIRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test bodies takes longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 180 LABELS ${name})
endfunction()

# Everything below gRPC. ThreadSanitizer runs these.
uiwire_test(core_tests
  SOURCES adb/protocol_test.cc base/base_test.cc devices/registry_test.cc
          drivers/shell_output_test.cc query/cases_test.cc query/condition_test.cc query/locator_test.cc
          query/map_test.cc query/property_test.cc query/selector_test.cc query/target_test.cc
          screen/ios_test.cc screen/screen_test.cc engine/engine_test.cc features/lease_test.cc
          storage/journal_test.cc drivers/state_parsers_test.cc features/unified_diff_test.cc
          engine/rpc_table_test.cc engine/isolation_test.cc query/xpath_test.cc
          drivers/app_parsers_test.cc drivers/log_parsers_test.cc query/flow_selector_test.cc
          drivers/agent_frames_test.cc base/secrets_test.cc query/real_screens_test.cc
          engine/gaps_test.cc engine/settle_test.cc base/pattern_test.cc features/parts_test.cc
          devices/assignment_test.cc features/monitor_test.cc drivers/adb_services_test.cc
          adb/host_protocol_test.cc
  LIBRARIES uiwire_adb_host uiwire_engine uiwire_sim pugixml::pugixml nlohmann_json::nlohmann_json)

# The parts that use gRPC's types, with no socket.
uiwire_test(rpc_tests
  SOURCES farm/owner_test.cc rpc/admission_test.cc rpc/status_test.cc flow/runner_test.cc
          flow/command_line_test.cc flow/dealer_test.cc flow/script_test.cc cli/local_file_test.cc
  LIBRARIES uiwire_rpc uiwire_sim uiwire_flow PkgConfig::HTTPLIB)

# The real service, adb server and CLI, on simulated phones.
uiwire_library(uiwire_rig SOURCES support/etcd.cc support/rig.cc PUBLIC uiwire_sim uiwire_client)
add_dependencies(uiwire_rig uiwired uiwire uiwire-sim)

uiwire_test(e2e_tests
  SOURCES e2e/action_test.cc e2e/batch_test.cc e2e/cli_test.cc e2e/docs_test.cc
          e2e/failure_test.cc e2e/promise_test.cc e2e/read_test.cc e2e/server_test.cc
          e2e/simulator_test.cc e2e/uiautomator2_test.cc e2e/wait_test.cc
          e2e/chaos_test.cc e2e/key_test.cc e2e/task_test.cc e2e/access_test.cc
          e2e/operation_test.cc support/any_rpc.cc e2e/hardware_test.cc e2e/file_test.cc
          e2e/ios_test.cc e2e/farm_test.cc e2e/android_test.cc e2e/form_test.cc e2e/scroll_test.cc
          e2e/fleet_test.cc e2e/agent_test.cc e2e/framework_test.cc e2e/app_test.cc
          e2e/evidence_test.cc e2e/log_test.cc e2e/setting_test.cc e2e/flow_check_test.cc
          e2e/flow_suite_test.cc e2e/flow_test.cc e2e/ignored_test.cc e2e/real_phones_test.cc
          e2e/secret_test.cc e2e/flow_cases_test.cc e2e/lab_test.cc e2e/farm_chaos_test.cc
          e2e/adb_test.cc e2e/reverse_test.cc e2e/web_test.cc e2e/rule_test.cc
          e2e/phone_services_test.cc e2e/layer_support_test.cc
  LIBRARIES PkgConfig::HTTPLIB uiwire_rig uiwire_flow uiwire_farm nlohmann_json::nlohmann_json pugixml::pugixml)


add_executable(uiwire-probe clients/probe.cc)
target_link_libraries(uiwire-probe PRIVATE uiwire_client)
target_compile_options(uiwire-probe PRIVATE -O0)

add_subdirectory(bench)
add_subdirectory(fuzz)

add_custom_target(tests DEPENDS core_tests rpc_tests e2e_tests)

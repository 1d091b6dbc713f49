set(page ${CMAKE_CURRENT_SOURCE_DIR}/inspector/page)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
file(GLOB page_files CONFIGURE_DEPENDS ${page}/*)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/inspector/embed.cmake
  DEPENDS ${page_files} inspector/embed.cmake)
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# What the commands and the flow runner share. It is optimised, since it formats
# and hashes in bulk. The rest only waits for the service, and optimising it would
# take longer than any other part of the build.
uiwire_library(uiwire_cli
  SOURCES artifacts.cc held_leases.cc helper_program.cc local_file.cc output_file.cc print.cc
          progress.cc session.cc signals.cc transfer.cc
  PUBLIC uiwire_base uiwire_client nlohmann_json::nlohmann_json absl::status absl::strings
         absl::str_format absl::time absl::random_random OpenSSL::Crypto)

add_subdirectory(adb)
add_subdirectory(flow)

add_library(uiwire_commands OBJECT
  act_commands.cc batch_command.cc device_commands.cc doctor_command.cc file_commands.cc
  guard.cc hold_commands.cc lease_command.cc lease_options.cc main.cc options.cc read_commands.cc shell_commands.cc state_command.cc
  task_commands.cc token_command.cc wait_command.cc app_commands.cc flow_command.cc log_command.cc
  monitor_command.cc result_commands.cc task_rows.cc record_command.cc rules_command.cc
  inspector/inspect_command.cc)
set_target_properties(uiwire_commands PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(uiwire_commands PRIVATE UIWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(uiwire_commands PUBLIC uiwire_flow PRIVATE CLI11::CLI11)

add_executable(uiwire-inspect inspector/json_call.cc inspector/server.cc ${embedded})
target_link_libraries(uiwire-inspect PRIVATE uiwire_commands PkgConfig::HTTPLIB)

add_executable(uiwire inspector/hand_over.cc)
include(${PROJECT_SOURCE_DIR}/cmake/static_cli.cmake)
if(UIWIRE_STATIC_CLI)
  uiwire_link_statically(uiwire uiwire_flow uiwire_adb_bridge uiwire_adb_host uiwire_adb uiwire_cli
                         uiwire_base uiwire_client uiwire_stubs uiwire_messages)
endif()
target_link_libraries(uiwire PRIVATE uiwire_commands)
add_dependencies(uiwire uiwire-inspect)

foreach(part uiwire_commands uiwire-inspect uiwire)
  target_compile_options(${part} PRIVATE -Og)
endforeach()
install(TARGETS uiwire uiwire-inspect)

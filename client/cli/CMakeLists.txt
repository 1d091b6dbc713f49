set(page ${CMAKE_CURRENT_SOURCE_DIR}/inspector/page)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
file(GLOB page_files CONFIGURE_DEPENDS ${page}/*)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/inspector/embed.cmake
  DEPENDS ${page_files} inspector/embed.cmake)
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(flow)

add_executable(uiwire
  act_commands.cc batch_command.cc device_commands.cc doctor_command.cc file_commands.cc
  lease_command.cc main.cc options.cc print.cc read_commands.cc session.cc shell_commands.cc
  signals.cc state_command.cc task_commands.cc token_command.cc transfer.cc wait_command.cc
  app_commands.cc artifacts.cc flow_command.cc held_leases.cc log_command.cc progress.cc record_command.cc
  inspector/inspect_command.cc inspector/json_call.cc ${embedded})
set_target_properties(uiwire PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(uiwire PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(uiwire PRIVATE UIWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(uiwire PRIVATE uiwire_base uiwire_client uiwire_flow CLI11::CLI11 nlohmann_json::nlohmann_json
                      absl::status absl::strings absl::str_format absl::time absl::random_random
                      OpenSSL::Crypto PkgConfig::HTTPLIB)
install(TARGETS uiwire)

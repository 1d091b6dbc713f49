add_executable(uiwire act_commands.cc batch_command.cc device_commands.cc doctor_command.cc main.cc options.cc
               print.cc read_commands.cc session.cc signals.cc lease_command.cc
               task_commands.cc token_command.cc file_commands.cc shell_commands.cc
               state_command.cc transfer.cc wait_command.cc)
target_include_directories(uiwire PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(uiwire PRIVATE UIWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(uiwire PRIVATE uiwire_client CLI11::CLI11 nlohmann_json::nlohmann_json
                      absl::status absl::strings absl::str_format absl::time absl::random_random
                      OpenSSL::Crypto)
install(TARGETS uiwire)

add_library(uiwire_flow STATIC
  arguments.cc assertion_commands.cc console.cc context.cc device_commands.cc evidence.cc
  gesture_commands.cc html_report.cc junit_report.cc media_commands.cc phone.cc reader.cc results.cc
  runner.cc script.cc script_host.cc secrets.cc selectors.cc suite.cc syntax.cc text_commands.cc
  values.cc variables.cc workspace.cc yaml.cc)
set_target_properties(uiwire_flow PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# A flow spends its time waiting for the phone, so optimising would only slow the build.
target_compile_options(uiwire_flow PRIVATE -O0)
target_link_libraries(uiwire_flow PUBLIC uiwire_cli pugixml::pugixml PNG::PNG PkgConfig::DUKTAPE
                      PkgConfig::RE2 PkgConfig::YAML)

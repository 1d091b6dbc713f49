uiwire_library(uiwire_drivers
  SOURCES adb_error.cc android_driver.cc android_shell.cc apks.cc dump_output.cc dumpsys.cc http.cc keys.cc
          shell_input.cc uiautomator.cc uiautomator2.cc uiautomator2_install.cc
          uiautomator2_server.cc w3c_actions.cc wda.cc wda_client.cc wda_input.cc webdriver.cc
  PUBLIC uiwire_screen uiwire_adb
  PRIVATE PkgConfig::RE2 Boost::headers nlohmann_json::nlohmann_json)
set_target_properties(uiwire_drivers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Beast is slow to compile, so it stays out of the unit that changes most.
set_source_files_properties(http.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

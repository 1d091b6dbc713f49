uiwire_library(uiwire_drivers
  SOURCES adb_error.cc android_driver.cc android_shell.cc dump_output.cc keys.cc shell_input.cc
          uiautomator.cc
  PUBLIC uiwire_screen uiwire_adb
  PRIVATE PkgConfig::RE2 spdlog::spdlog)

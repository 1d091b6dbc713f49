set(agent ${CMAKE_CURRENT_SOURCE_DIR}/android/agent)
set(dex_source ${CMAKE_CURRENT_BINARY_DIR}/agent_dex.cc)
add_custom_command(
  OUTPUT ${dex_source}
  COMMAND ${CMAKE_COMMAND} -DDEX=${agent}/agent.dex -DOUTPUT=${dex_source} -P ${agent}/embed.cmake
  DEPENDS ${agent}/agent.dex ${agent}/embed.cmake)

uiwire_library(uiwire_drivers
  SOURCES adb_error.cc keys.cc
          android/adb_session.cc android/android_device.cc android/android_shell.cc android/commands.cc
          android/driver_chooser.cc android/dumpsys.cc android/files.cc android/grep_files.cc android/hardware.cc
          android/hardware_id.cc android/listings.cc android/local_adb.cc android/screenrecord.cc
          android/settings.cc android/shell_input.cc android/stream_apk.cc
          android/apps/install.cc android/apps/install_errors.cc android/apps/launcher.cc
          android/apps/manifest.cc android/apps/package_manager.cc android/apps/packages.cc
          android/apps/permissions.cc android/logs/log_parsers.cc android/logs/logcat.cc
          android/state/notifications.cc android/state/read_state.cc android/state/state_parsers.cc
          android/tunnel/adb_services.cc android/tunnel/reverse_port.cc android/tunnel/tunnel.cc
          android/mock_location.cc android/web/devtools.cc android/web/dom_snapshot.cc
          android/web/page_reader.cc android/web/page_session.cc
          android/agent/agent.cc android/agent/process.cc android/agent/protocol.cc ${dex_source}
          android/uiautomator/dump_output.cc android/uiautomator/uiautomator.cc
          android/uiautomator2/apks.cc android/uiautomator2/install.cc
          android/uiautomator2/server.cc android/uiautomator2/uiautomator2.cc
          ios/wda.cc ios/wda_client.cc ios/wda_input.cc ios/wda_launcher.cc ios/wda_settings.cc
          webdriver/http.cc webdriver/w3c_actions.cc webdriver/webdriver.cc
  PUBLIC uiwire_screen uiwire_adb
  PRIVATE PkgConfig::RE2 PkgConfig::ZIP absl::time Boost::headers nlohmann_json::nlohmann_json)
set_target_properties(uiwire_drivers PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Beast is slow to compile, so it stays out of the unit that changes most.
set_source_files_properties(android/web/devtools.cc webdriver/http.cc ${dex_source}
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(android/web/devtools.cc PROPERTIES COMPILE_OPTIONS -Og)

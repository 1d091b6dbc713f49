uiwire_library(uiwire_features
  SOURCES actions/action_context.cc actions/gestures.cc actions/hardware_actions.cc
          ../drivers/android/controls.cc actions/planned_act.cc actions/scroll.cc
          actions/system_actions.cc actions/text_actions.cc actions/value_actions.cc
          actions/app_actions.cc actions/setting_actions.cc
          apps/apps.cc apps/install.cc ../drivers/android/apps/install_errors.cc ../drivers/android/apps/manifest.cc ../drivers/android/apps/packages.cc
          ../drivers/android/apps/permissions.cc
          batches/batch.cc
          commands/command_plans.cc commands/commands.cc
          devices/device_handler.cc
          evidence/evidence.cc evidence/recorder.cc ../drivers/android/screenrecord.cc
          files/atomic_write.cc files/file_plans.cc files/file_reads.cc files/phone_files.cc
          files/roots.cc files/unified_diff.cc
          history/task_handler.cc
          leases/admin_handler.cc leases/lease_handler.cc leases/setting_restorer.cc
          logs/crash_monitor.cc ../drivers/android/logs/crashes.cc ../drivers/android/logs/log_filter.cc logs/log_follower.cc ../drivers/android/logs/logcat.cc
          logs/watch_logs.cc
          reads/scene_cache.cc reads/screenshot.cc reads/tree_reads.cc
          ../drivers/android/state/read_state.cc ../drivers/android/state/state_parsers.cc state/state_plan.cc
          waits/shared_expectation.cc waits/wait.cc
  PUBLIC uiwire_calls uiwire_query
  PRIVATE PkgConfig::RE2 PkgConfig::ZIP absl::time)
set_target_properties(uiwire_features PROPERTIES UNITY_BUILD_BATCH_SIZE 24)

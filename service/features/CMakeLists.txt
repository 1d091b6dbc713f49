uiwire_library(uiwire_features
  SOURCES actions/action_context.cc actions/action_input.cc actions/action_targets.cc actions/app_actions.cc actions/collect.cc actions/gestures.cc
          actions/hardware_actions.cc actions/planned_act.cc actions/scroll.cc
          actions/setting_actions.cc actions/system_actions.cc actions/text_actions.cc
          actions/value_actions.cc batches/batch.cc
          reads/page_wish.cc reads/scene_cache.cc reads/screenshot.cc reads/tree_reads.cc
          rules/checkpoint.cc rules/rule_book.cc
          waits/notification_wait.cc waits/settle.cc waits/shared_expectation.cc waits/wait.cc
          apps/apps.cc apps/install.cc
          commands/command_plans.cc commands/commands.cc
          devices/device_handler.cc
          evidence/evidence.cc evidence/recorder.cc
          files/atomic_write.cc files/file_plans.cc files/file_reads.cc files/phone_files.cc
          files/roots.cc files/unified_diff.cc
          history/request_secrets.cc history/task_handler.cc
          leases/admin_handler.cc leases/chores.cc leases/keeper.cc leases/lab.cc
          leases/lease_handler.cc leases/lease_queue.cc leases/phone_notes.cc leases/phone_work.cc
          logs/crash_monitor.cc logs/log_follower.cc logs/log_lines.cc logs/watch_logs.cc
          results/result_store.cc results/tally.cc
          state/state_plan.cc
          tunnels/open_adb.cc tunnels/reverse.cc tunnels/shell_use.cc
  PUBLIC uiwire_calls uiwire_query
  PRIVATE PkgConfig::RE2 absl::time)
set_target_properties(uiwire_features PROPERTIES UNITY_BUILD_BATCH_SIZE 24)

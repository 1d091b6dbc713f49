uiwire_library(uiwire_tasks
  SOURCES act.cc actor.cc batch.cc engine.cc gestures.cc lane.cc reads.cc screenshot.cc
          scroll.cc state_actions.cc system_actions.cc task.cc text_actions.cc validation.cc wait.cc
          wait_log.cc
          database.cc describe.cc device_desk.cc journal.cc key_table.cc task_desk.cc
          task_store.cc typed_text.cc
          command_plans.cc control_actions.cc errand.cc file_plans.cc state_plan.cc
  PUBLIC uiwire_devices uiwire_ops uiwire_query
  PRIVATE PkgConfig::RE2 SQLite::SQLite3 OpenSSL::Crypto)

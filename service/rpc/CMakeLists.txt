uiwire_library(uiwire_rpc
  SOURCES device_service.cc keep_warm.cc server.cc status.cc task_service.cc ui_service.cc
  PUBLIC uiwire_tasks
  PRIVATE uiwire_stubs spdlog::spdlog
          # Nothing names the reflection library's symbols, so a normal link drops it.
          -Wl,--push-state,--no-as-needed gRPC::grpc++_reflection -Wl,--pop-state)
target_compile_definitions(uiwire_rpc PUBLIC UIWIRE_VERSION="${PROJECT_VERSION}")

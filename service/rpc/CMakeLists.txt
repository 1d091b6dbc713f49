uiwire_library(uiwire_rpc
  SOURCES admission.cc authenticator.cc keep_warm.cc metrics.cc server.cc services.cc status.cc
          status_pages.cc tokens.cc
  PUBLIC uiwire_farm
  PRIVATE uiwire_stubs PkgConfig::RE2 PkgConfig::HTTPLIB prometheus-cpp::core
          # Nothing names the reflection library's symbols, so a normal link drops it.
          -Wl,--push-state,--no-as-needed gRPC::grpc++_reflection -Wl,--pop-state)
set_target_properties(uiwire_rpc PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(uiwire_rpc PUBLIC UIWIRE_VERSION="${PROJECT_VERSION}")

set(health ${PROJECT_BINARY_DIR}/proto/health.pb)
add_custom_command(
  OUTPUT ${health}.cc ${health}.h
  COMMAND protobuf::protoc --proto_path=${CMAKE_CURRENT_SOURCE_DIR}
          --cpp_out=${PROJECT_BINARY_DIR}/proto health.proto
  DEPENDS health.proto)
target_sources(uiwire_rpc PRIVATE ${health}.cc)
set_source_files_properties(${health}.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

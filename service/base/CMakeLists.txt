uiwire_library(uiwire_base
  SOURCES call_context.cc clock.cc digest.cc error.cc fair_queue.cc flow_keys.cc host_file.cc
          identity.cc java_syntax.cc log.cc pattern.cc node.cc quota.cc random.cc secrets.cc text.cc thread_pool.cc timer.cc tls.cc validation.cc
  PUBLIC uiwire_messages absl::status absl::statusor absl::strings absl::str_format absl::cord
         absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::hash Threads::Threads
  PRIVATE PkgConfig::PCRE2 PkgConfig::RE2 PkgConfig::UTF8PROC OpenSSL::Crypto spdlog::spdlog nlohmann_json::nlohmann_json absl::time)
target_compile_definitions(uiwire_base PRIVATE PCRE2_CODE_UNIT_WIDTH=8)
set_target_properties(uiwire_base PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# So that `uiwire`, which does not log, loads no spdlog.
set_source_files_properties(log.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

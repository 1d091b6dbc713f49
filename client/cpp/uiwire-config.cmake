include(CMakeFindDependencyMacro)

# gRPC's own config probes for libraries with the C compiler.
enable_language(C)
# Debian's Protobuf ships no package config; current releases need theirs.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/uiwire-targets.cmake)

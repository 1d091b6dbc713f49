uiwire_library(uiwire_ops
  SOURCES atomic_write.cc commands.cc controls.cc file_reads.cc link.cc phone_files.cc roots.cc
          state.cc state_parsers.cc unified_diff.cc
  PUBLIC uiwire_drivers
  PRIVATE PkgConfig::RE2)

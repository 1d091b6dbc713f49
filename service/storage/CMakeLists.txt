uiwire_library(uiwire_storage
  SOURCES artifact_store.cc temp_file.cc database.cc journal.cc key_table.cc tables.cc
  PUBLIC uiwire_base uiwire_adb
  PRIVATE SQLite::SQLite3 OpenSSL::Crypto)

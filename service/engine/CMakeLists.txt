uiwire_library(uiwire_engine
  SOURCES engine.cc methods.cc supervisor.cc
  PUBLIC uiwire_features)

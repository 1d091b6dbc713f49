uiwire_library(uiwire_engine
  SOURCES engine.cc methods.cc
  PUBLIC uiwire_features)

uiwire_library(uiwire_engine
  SOURCES describe.cc engine.cc methods.cc
  PUBLIC uiwire_features)

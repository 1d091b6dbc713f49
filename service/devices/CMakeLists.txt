uiwire_library(uiwire_devices
  SOURCES health.cc leases.cc local_adb.cc registry.cc worker.cc
  PUBLIC uiwire_drivers)

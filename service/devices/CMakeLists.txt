uiwire_library(uiwire_devices
  SOURCES health.cc leases.cc ../drivers/android/local_adb.cc registry.cc worker.cc
  PUBLIC uiwire_drivers)

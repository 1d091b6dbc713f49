uiwire_library(uiwire_calls
  SOURCES device_queues.cc input_gate.cc open_calls.cc session.cc
  PUBLIC uiwire_tasks uiwire_devices uiwire_query)

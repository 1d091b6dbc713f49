uiwire_library(uiwire_calls
  SOURCES device_context.cc shell_call.cc shell_session.cc
  PUBLIC uiwire_tasks uiwire_devices uiwire_query)

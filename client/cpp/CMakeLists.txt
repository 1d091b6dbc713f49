add_library(uiwire_client STATIC client.cc)
add_library(uiwire::client ALIAS uiwire_client)
target_include_directories(uiwire_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(uiwire_client PUBLIC uiwire_stubs)

add_subdirectory(base)
add_subdirectory(screen)
add_subdirectory(query)
add_subdirectory(drivers)
add_subdirectory(devices)
add_subdirectory(storage)
add_subdirectory(tasks)
add_subdirectory(calls)
add_subdirectory(features)
add_subdirectory(engine)
add_subdirectory(farm)
add_subdirectory(rpc)

add_executable(uiwired main.cc flags.cc)

target_link_libraries(uiwired PRIVATE uiwire_rpc absl::flags absl::flags_parse
                      absl::time)
install(TARGETS uiwired)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/uiwire TYPE DATA OPTIONAL)

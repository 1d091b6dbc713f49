add_library(uiwire_client STATIC address.cc client.cc connect.cc)
add_library(uiwire::client ALIAS uiwire_client)
target_include_directories(uiwire_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(uiwire_client PUBLIC uiwire_stubs absl::statusor absl::strings)
target_compile_features(uiwire_client PUBLIC cxx_std_17)

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/uiwire)
foreach(part client messages stubs)
  set_target_properties(uiwire_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS uiwire_${part} EXPORT uiwire)
endforeach()
install(DIRECTORY include/uiwire TYPE INCLUDE)
install(EXPORT uiwire NAMESPACE uiwire:: FILE uiwire-targets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(uiwire-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES uiwire-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/uiwire-config-version.cmake
        DESTINATION ${config_folder})

cmake_minimum_required(VERSION 3.22)
project(uiwire_example LANGUAGES CXX)

find_package(uiwire REQUIRED)
add_executable(basics basics.cc)
target_link_libraries(basics PRIVATE uiwire::client)

# A script starts `uiwire` for each step, and loading gRPC's 50 shared libraries
# takes longer than most commands do. So they are linked in, where the system has
# their archives. OpenSSL and the C library stay shared, for their security updates.

get_target_property(grpc_library gRPC::grpc++ LOCATION)
get_filename_component(archive_folder ${grpc_library} DIRECTORY)
set(archives grpc++ grpc gpr upb address_sorting protobuf re2 cares z pcre2-8 utf8proc pugixml yaml)
list(TRANSFORM archives REPLACE ".+" "${archive_folder}/lib\\0.a")
set(has_archives ON)
foreach(archive IN LISTS archives ITEMS ${archive_folder}/libabsl_base.a)
  if(UIWIRE_SANITIZE OR NOT EXISTS ${archive})
    set(has_archives OFF)
  endif()
endforeach()
option(UIWIRE_STATIC_CLI "Link gRPC into `uiwire`, which then starts sooner" ${has_archives})
file(GLOB abseil_archives ${archive_folder}/libabsl_*.a)

# uiwire_link_statically(PROGRAM OUR_LIBRARY...): the archives come before the
# shared libraries that ours ask for, and leave those unused.
function(uiwire_link_statically program)
  target_link_libraries(${program} PRIVATE -Wl,--as-needed,--start-group ${ARGN} ${archives}
                        ${abseil_archives} -Wl,--end-group)
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
endfunction()

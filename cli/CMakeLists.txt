pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
# Only its headers: client/libcurl.c loads it when it is first needed.
pkg_check_modules(curl REQUIRED libcurl>=7.66)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(trainstop ${sources})
target_include_directories(trainstop PRIVATE .)
target_include_directories(trainstop SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(trainstop PRIVATE tstop_engine tstop_probe tstop_server PkgConfig::edit ${CMAKE_DL_LIBS})
set_target_properties(trainstop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)

set(schema ${PROJECT_SOURCE_DIR}/schema/spec.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
file(READ ${schema} digits HEX)
string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
file(CONFIGURE OUTPUT spec_schema.inc CONTENT "${bytes}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(trainstop ${sources})
target_include_directories(trainstop PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(trainstop PRIVATE tstop_engine tstop_probe tstop_server PkgConfig::edit PkgConfig::icu)
set_target_properties(trainstop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/protocol)
add_custom_command(
  OUTPUT ${generated}/protocol/probe.pb-c.c ${generated}/protocol/probe.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR} --c_out=${generated} protocol/probe.proto
  DEPENDS probe.proto)
set_source_files_properties(${generated}/protocol/probe.pb-c.c PROPERTIES COMPILE_OPTIONS -w)

file(GLOB command_inputs CONFIGURE_DEPENDS commands/*.json generate/*.py)
foreach(table command_table.h command_table.c)
  add_custom_command(
    OUTPUT ${generated}/protocol/${table}
    COMMAND Python3::Interpreter -B -m protocol.generate ${table} ${generated}/protocol/${table}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${command_inputs})
endforeach()

tstop_add_layer(protocol USES base LIBRARIES PkgConfig::protobuf_c PkgConfig::jansson
  SOURCES ${generated}/protocol/probe.pb-c.c
    ${generated}/protocol/command_table.h ${generated}/protocol/command_table.c)
target_include_directories(tstop_protocol SYSTEM PUBLIC ${generated})

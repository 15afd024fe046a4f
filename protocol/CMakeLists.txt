set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/protocol)

file(GLOB command_inputs CONFIGURE_DEPENDS commands/*.json sentences.json generate/*.py)
foreach(table command_table.h command_table.c sentences.h)
  add_custom_command(
    OUTPUT ${generated}/protocol/${table}
    COMMAND Python3::Interpreter -B -m protocol.generate ${table} ${generated}/protocol/${table}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${command_inputs})
endforeach()

tstop_add_layer(protocol USES base LIBRARIES PkgConfig::jansson PkgConfig::crypto
  SOURCES ${generated}/protocol/command_table.h ${generated}/protocol/command_table.c
    ${generated}/protocol/sentences.h)
tstop_add_messages(protocol probe.proto)

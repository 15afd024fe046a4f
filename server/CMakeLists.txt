pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
# Only its headers: libcurl.c loads it when it is first needed.
pkg_check_modules(curl REQUIRED libcurl>=7.66)

# The tables of methods and commands come from their specs.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/server)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/protocol/*.json ${PROJECT_SOURCE_DIR}/protocol/generate/*.py)
set(tables "")
foreach(table methods.h methods.c)
  add_custom_command(
    OUTPUT ${generated}/server/${table}
    COMMAND Python3::Interpreter -B -m protocol.generate ${table} ${generated}/server/${table}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${generator_inputs})
  list(APPEND tables ${generated}/server/${table})
endforeach()

tstop_add_layer(server USES protocol engine trace dump inspect webui SOURCES ${tables}
  LIBRARIES PkgConfig::jansson PkgConfig::websockets PkgConfig::crypto PkgConfig::sqlite ${CMAKE_DL_LIBS})
target_include_directories(tstop_server SYSTEM PUBLIC ${curl_INCLUDE_DIRS})
target_include_directories(tstop_server PUBLIC ${generated})

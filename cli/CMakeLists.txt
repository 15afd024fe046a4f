file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(trainstop ${sources})
target_link_libraries(trainstop PRIVATE tstop_engine $<TARGET_NAME_IF_EXISTS:tstop_probe> $<TARGET_NAME_IF_EXISTS:tstop_server>)
set_target_properties(trainstop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# tstop_add_layer(NAME [USES layer...] [LIBRARIES target...] [SOURCES generated...])
#
# Makes the static library tstop_NAME from every C file under the current folder. The repository's root is
# on no include path. Each layer shows its own folder through a link instead, so "server/session.h" is found
# only by targets that use the server, and a dependency that points the wrong way does not compile.
function(tstop_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES;SOURCES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(tstop_${name} STATIC ${sources} ${layer_SOURCES})

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(tstop_${name} PUBLIC ${root})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(tstop_${name} PUBLIC include)
  endif()

  list(TRANSFORM layer_USES PREPEND tstop_)
  target_link_libraries(tstop_${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})
endfunction()

# tstop_add_messages(LAYER FILE.proto)
#
# Compiles a protobuf file of the current folder into the layer. Its header is FOLDER/FILE.pb-c.h.
function(tstop_add_messages layer proto)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${proto})
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  string(REGEX REPLACE "proto$" "pb-c" stem ${generated}/${path})
  add_custom_command(
    OUTPUT ${stem}.c ${stem}.h
    COMMAND ${PROTOC_C} --proto_path=${PROJECT_SOURCE_DIR} --c_out=${generated} ${path}
    DEPENDS ${proto})
  set_source_files_properties(${stem}.c PROPERTIES COMPILE_OPTIONS -w)
  target_sources(tstop_${layer} PRIVATE ${stem}.c)
  target_include_directories(tstop_${layer} SYSTEM PUBLIC ${generated})
  target_link_libraries(tstop_${layer} PUBLIC PkgConfig::protobuf_c)
endfunction()

find_program(TSTOP_NPM npm REQUIRED)
find_program(TSTOP_NODE NAMES node nodejs REQUIRED)
set(TSTOP_WEBUI_PACKAGES ${PROJECT_SOURCE_DIR}/build/webui-packages
    CACHE PATH "Where the npm packages that build the web UI are installed, once for all build folders")

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/* public/*)
list(FILTER page_sources EXCLUDE REGEX "/generated\\.ts$")
list(APPEND page_sources index.html package.json tsconfig.json vite.config.ts)

set(stage ${CMAKE_CURRENT_BINARY_DIR}/stage)
set(table ${CMAKE_CURRENT_BINARY_DIR}/asset_table.c)
set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/cmake)

# Vite runs on a copy of the sources, so it neither reads nor changes the node_modules that tests install here.
add_custom_command(
  OUTPUT ${table}
  COMMAND ${CMAKE_COMMAND} -DNPM=${TSTOP_NPM} -DPACKAGES=${TSTOP_WEBUI_PACKAGES} -P ${scripts}/install.cmake
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${stage}
  COMMAND ${CMAKE_COMMAND} -E copy_directory src ${stage}/src
  COMMAND ${CMAKE_COMMAND} -E copy_directory public ${stage}/public
  COMMAND ${CMAKE_COMMAND} -E copy index.html package.json tsconfig.json vite.config.ts ${stage}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${TSTOP_WEBUI_PACKAGES}/node_modules ${stage}/node_modules
  COMMAND ${TSTOP_NODE} ${stage}/node_modules/vite/bin/vite.js build ${stage} --logLevel warn
  COMMAND ${CMAKE_COMMAND} -DPAGE=${stage}/dist -DTABLE=${table} -P ${scripts}/embed.cmake
  DEPENDS ${page_sources} package-lock.json cmake/install.cmake cmake/embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building the web UI"
  VERBATIM)

tstop_add_layer(webui SOURCES ${table})

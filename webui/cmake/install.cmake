# cmake -DNPM=PROGRAM -DPACKAGES=FOLDER -P install.cmake
#
# Installs the packages that build the page, and no test tools, unless FOLDER already holds those of this lock file.
cmake_minimum_required(VERSION 3.22)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH webui)

file(MAKE_DIRECTORY ${PACKAGES})
file(LOCK ${PACKAGES} DIRECTORY) # Several build folders may be at work.

# The stamp is written last, and `npm ci` removes it first, so an interrupted install is done again.
file(SHA256 ${webui}/package-lock.json digest)
set(stamp ${PACKAGES}/node_modules/.installed-${digest})
if(NOT EXISTS ${stamp})
  file(COPY_FILE ${webui}/package.json ${PACKAGES}/package.json)
  file(COPY_FILE ${webui}/package-lock.json ${PACKAGES}/package-lock.json)
  execute_process(COMMAND ${NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
                  WORKING_DIRECTORY ${PACKAGES} COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${stamp})
endif()

cmake_minimum_required(VERSION 3.22)
project(trainstop VERSION 0.1.0 LANGUAGES C)

option(TSTOP_TESTS "Build the tests, which need cmocka" OFF)
set(TSTOP_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/compiler.cmake)
include(cmake/layers.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
pkg_check_modules(websockets REQUIRED IMPORTED_TARGET libwebsockets)

# Each folder may use only those before it.
foreach(folder base protocol engine debug/trace debug/dump debug/probe debug/inspect webui server cli examples bench)
  add_subdirectory(${folder})
endforeach()

if(TSTOP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

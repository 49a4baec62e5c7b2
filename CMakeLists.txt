# Builds the preload and the analyzer; with BUILD_TESTING, also the tests and examples.
cmake_minimum_required(VERSION 3.21)
project(cudaledger VERSION 0.2.0 DESCRIPTION "Finds CUDA resource leaks" LANGUAGES NONE)

# The C API and the GoogleTest listener, which are only headers.
add_library(cudaledger_api INTERFACE)
add_library(cudaledger::api ALIAS cudaledger_api)
target_include_directories(cudaledger_api INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(cudaledger_api PROPERTIES EXPORT_NAME api)
include(cmake/CudaledgerTest.cmake)

option(CUDALEDGER_BUILD_TOOLS "Build the preload and the analyzer" ${PROJECT_IS_TOP_LEVEL})
if(NOT CUDALEDGER_BUILD_TOOLS)
  return()
endif()

enable_language(C CXX ASM)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Inside another project, these are that project's to choose.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, the simulated driver and the examples" ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

option(CUDALEDGER_BUILD_ANALYZER "Build the analyzer; a board needs only the preload" ON)
option(CUDALEDGER_UNITY "Compile each folder as one unit: quicker in all, slower after one edit" ON)
option(CUDALEDGER_WERROR "Treat compiler warnings as errors" OFF)
option(CUDALEDGER_LINK_LIBUNWIND "Link libunwind into the preload; it must be built as for a release" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${CUDALEDGER_WERROR}>:-Werror>)
add_compile_definitions($<$<BOOL:${CUDALEDGER_LINK_LIBUNWIND}>:CUDALEDGER_LINK_LIBUNWIND>)

set(CUDALEDGER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(CUDALEDGER_SANITIZE)
  add_compile_options(-fsanitize=${CUDALEDGER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CUDALEDGER_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(cmake/CudaHeaders.cmake)
include(cmake/Catalog.cmake)

# What the preload and the analyzer share: the file format, the catalog and the settings.
add_library(cudaledger_format INTERFACE)
target_include_directories(cudaledger_format INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/internal ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(cudaledger_format INTERFACE CUDALEDGER_VERSION="${PROJECT_VERSION}")

add_subdirectory(preload)
if(CUDALEDGER_BUILD_ANALYZER)
  add_subdirectory(analyzer)
endif()
include(cmake/Packaging.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
  if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(examples)
  endif()
endif()

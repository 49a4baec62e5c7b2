# Builds the preload and the analyzer; with BUILD_TESTING, also the tests and examples.
cmake_minimum_required(VERSION 3.21)
project(cudaledger VERSION 0.1.0 DESCRIPTION "Finds CUDA resource leaks" LANGUAGES C CXX ASM)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests, the simulated driver and the examples" ${PROJECT_IS_TOP_LEVEL})
option(CUDALEDGER_BUILD_ANALYZER "Build the analyzer; a board needs only the preload" ON)
option(CUDALEDGER_UNITY "Compile each folder of the analyzer as one unit: quicker in all, slower after one edit" ON)
option(CUDALEDGER_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${CUDALEDGER_WERROR}>:-Werror>)

set(CUDALEDGER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(CUDALEDGER_SANITIZE)
  add_compile_options(-fsanitize=${CUDALEDGER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CUDALEDGER_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(cmake/CudaHeaders.cmake)

# What the preload and the analyzer share: the file format and the kind and option tables.
add_library(cudaledger_format INTERFACE)
target_include_directories(cudaledger_format INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_compile_definitions(cudaledger_format INTERFACE CUDALEDGER_VERSION="${PROJECT_VERSION}")

# The C API and the GoogleTest listener.
add_library(cudaledger_api INTERFACE)
add_library(cudaledger::api ALIAS cudaledger_api)
target_include_directories(cudaledger_api INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(cudaledger_api PROPERTIES EXPORT_NAME api)
include(cmake/CudaledgerTest.cmake)

add_subdirectory(preload)
if(CUDALEDGER_BUILD_ANALYZER)
  add_subdirectory(analyzer)
endif()
install(DIRECTORY include/cudaledger DESTINATION include)
install(DIRECTORY python/ DESTINATION share/cudaledger/python PATTERN __pycache__ EXCLUDE)
install(TARGETS cudaledger_api EXPORT cudaledgerTargets)
install(EXPORT cudaledgerTargets NAMESPACE cudaledger:: DESTINATION lib/cmake/cudaledger)
install(FILES cmake/cudaledgerConfig.cmake cmake/CudaledgerTest.cmake DESTINATION lib/cmake/cudaledger)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(examples)
  endif()
endif()

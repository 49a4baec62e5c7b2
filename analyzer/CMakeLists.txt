# The analyzer. It needs no CUDA.
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Elfutils.cmake)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED DOC "protozero's headers (libprotozero-dev)")
find_path(LIBIBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED DOC "libiberty's headers (libiberty-dev)")
find_library(LIBIBERTY_LIBRARY iberty REQUIRED DOC "libiberty, for Rust's names (libiberty-dev)")

# Joins the HTML report's page, style and scripts into one string literal.
function(write_html_page output)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/render/html/page)
  file(GLOB parts ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  set(scripts "")
  foreach(name elements charts stacks tables findings flame segments processes main)
    file(READ ${folder}/${name}.js script)
    string(APPEND scripts "${script}")
  endforeach()
  file(READ ${folder}/style.css style)
  file(READ ${folder}/page.html page)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT ${output} CONTENT "R\"page(@page@)page\"\n" @ONLY)
endfunction()
write_html_page(generated/html_page.inc)

add_library(cudaledger_analysis STATIC)
# layers.txt lists the folders. Those of one group are compiled as one unit.
function(add_folders group)
  list(TRANSFORM ARGN APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  target_sources(cudaledger_analysis PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()
add_folders(analysis frameworks attribution findings suppress compare job pipeline)
add_folders(render render)
add_folders(ledger os ledger discovery attach)
add_folders(memory model growth memory pools)
add_folders(symbols symbols)
set_target_properties(cudaledger_analysis PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_MODE GROUP)
target_include_directories(cudaledger_analysis SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${LIBIBERTY_INCLUDE_DIR}
  ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(cudaledger_analysis
  PUBLIC cudaledger_format absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::statusor absl::strings
    absl::cleanup absl::time fmt::fmt cudaledger_elfutils
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${LIBIBERTY_LIBRARY} ${CMAKE_DL_LIBS})
# Otherwise libiberty declares a basename that conflicts with the C library's.
target_compile_definitions(cudaledger_analysis PRIVATE HAVE_DECL_BASENAME=1)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(cudaledger ${sources})
target_link_libraries(cudaledger PRIVATE cudaledger_analysis CLI11::CLI11 Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cudaledger PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_executable(cudaledger::cli ALIAS cudaledger)
set_target_properties(cudaledger PROPERTIES EXPORT_NAME cli)
install(TARGETS cudaledger EXPORT cudaledgerTargets RUNTIME DESTINATION bin)

option(CUDALEDGER_ANALYZER_DEBUG_INFO "Give the analyzer debug info, which takes much of its compile time" ON)
if(NOT CUDALEDGER_ANALYZER_DEBUG_INFO)
  target_compile_options(cudaledger_analysis PRIVATE -g0)
  target_compile_options(cudaledger PRIVATE -g0)
endif()

# The analyzer. It needs no CUDA.
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Elfutils.cmake)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED DOC "protozero's headers (libprotozero-dev)")

# Joins the HTML report's page, style and scripts into one string literal.
function(write_html_page output)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/render/html)
  file(GLOB parts ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  set(scripts "")
  foreach(name elements charts stacks tables findings flame processes main)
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
foreach(folder findings render read history symbols)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  target_sources(cudaledger_analysis PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(cudaledger_analysis PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_MODE GROUP)
target_include_directories(cudaledger_analysis SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(cudaledger_analysis
  PUBLIC cudaledger_format absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::statusor absl::strings
    absl::time fmt::fmt cudaledger_elfutils
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(cudaledger ${sources})
target_link_libraries(cudaledger PRIVATE cudaledger_analysis CLI11::CLI11 Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cudaledger PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_executable(cudaledger::cli ALIAS cudaledger)
set_target_properties(cudaledger PROPERTIES EXPORT_NAME cli)
install(TARGETS cudaledger EXPORT cudaledgerTargets RUNTIME DESTINATION bin)

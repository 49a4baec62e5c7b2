# The analyzer. It needs no CUDA.
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED DOC "elfutils' libdw (libdw-dev)")
find_library(LIBELF_LIBRARY elf REQUIRED DOC "elfutils' libelf (libelf-dev)")
find_path(LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)

add_library(cudaledger_analysis STATIC)
foreach(folder findings render read history symbols)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  target_sources(cudaledger_analysis PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(cudaledger_analysis PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_MODE GROUP)
target_include_directories(cudaledger_analysis SYSTEM PUBLIC ${LIBDW_INCLUDE_DIR})
target_link_libraries(cudaledger_analysis
  PUBLIC cudaledger_format absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::statusor absl::strings
    fmt::fmt ${LIBDW_LIBRARY} ${LIBELF_LIBRARY}
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(cudaledger ${sources})
target_link_libraries(cudaledger PRIVATE cudaledger_analysis CLI11::CLI11 Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cudaledger PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS cudaledger RUNTIME DESTINATION bin)

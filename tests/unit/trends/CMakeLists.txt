# Plays programs through the preload's ledger and the analyzer, on a simulated clock.
file(GLOB tested CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/preload/base/*.cc ${PROJECT_SOURCE_DIR}/preload/elf/*.cc
  ${PROJECT_SOURCE_DIR}/preload/storage/*.cc ${PROJECT_SOURCE_DIR}/preload/ledger/*.cc)
add_library(simulated_process STATIC simulated_process.cc ${tested})
target_link_libraries(simulated_process PUBLIC cudaledger_format Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(simulated_process INTERFACE LINKER:--wrap=clock_gettime)
target_compile_options(simulated_process PRIVATE -O1)

add_executable(trend_shapes shapes_test.cc evidence_test.cc leaking_shapes.cc healthy_shapes.cc)
target_link_libraries(trend_shapes PRIVATE simulated_process sample_ledger GTest::gmock GTest::gtest_main)
target_compile_options(trend_shapes PRIVATE -O1)
set_target_properties(trend_shapes PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME trend_shapes COMMAND trend_shapes --gtest_brief=1)
set_tests_properties(trend_shapes PROPERTIES LABELS trends)

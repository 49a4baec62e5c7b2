# The analyzer's unit tests, and its fuzz targets.
find_package(GTest REQUIRED)

add_library(sample_ledger STATIC analyzer/fixtures/sample_history.cc analyzer/fixtures/sample_ledger.cc)
target_link_libraries(sample_ledger PUBLIC cudaledger_analysis)

file(GLOB sources CONFIGURE_DEPENDS analyzer/*/*_test.cc)
add_executable(analyzer_tests ${sources})
target_link_libraries(analyzer_tests PRIVATE sample_ledger GTest::gmock GTest::gtest_main)
target_compile_options(analyzer_tests PRIVATE -O0)
set_target_properties(analyzer_tests PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME analyzer_tests COMMAND analyzer_tests --gtest_brief=1)
set_tests_properties(analyzer_tests PROPERTIES LABELS analyzer)

add_executable(print_history analyzer/ledger/print_history.cc)
target_link_libraries(print_history PRIVATE cudaledger_analysis)
target_compile_options(print_history PRIVATE -O0)

add_subdirectory(trends)

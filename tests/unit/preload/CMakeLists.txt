# Unit tests of the preload's locks, tables and indexes.
find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
set(tested base/console base/lock base/proc_files storage/ledger_file ledger/sites ledger/strings ledger/thread_counters)
list(TRANSFORM tested REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/preload/\\1.cc")
add_executable(preload_tests ${sources} ${tested})
target_link_libraries(preload_tests PRIVATE cudaledger_format GTest::gmock GTest::gtest_main Threads::Threads)
target_compile_options(preload_tests PRIVATE -O0)
set_target_properties(preload_tests PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_labelled_test(preload_tests preload COMMAND preload_tests --gtest_brief=1)

add_subdirectory(bind_race)

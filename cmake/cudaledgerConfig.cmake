# For find_package(cudaledger): the headers as cudaledger::api, the analyzer as cudaledger::cli, and
# cudaledger_add_test.
include("${CMAKE_CURRENT_LIST_DIR}/cudaledgerTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/CudaledgerTest.cmake")

# Adds a CTest test that runs a command under cudaledger, and fails if the command does or if it has findings.
#
#   cudaledger_add_test(NAME name COMMAND program [argument...]
#     [WORKING_DIRECTORY folder] [SUPPRESSIONS file...] [BASELINE file] [OPTIONS flag...])
#
# The program may be a target. Files are relative to the current source folder, and OPTIONS go to
# `cudaledger run`. The latest run's ledgers stay in cudaledger/NAME under the current build folder.
function(cudaledger_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY;BASELINE" "COMMAND;SUPPRESSIONS;OPTIONS")
  if(NOT arg_NAME OR NOT arg_COMMAND OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write cudaledger_add_test(NAME name COMMAND program [argument...] ...)")
  endif()
  if(NOT arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    # As text, since list() would split an argument that has a semicolon.
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()

  string(REGEX REPLACE "[^A-Za-z0-9_-]" "_" folder "${arg_NAME}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cudaledger/${folder}")
  set(options --output "${folder}" --error-exitcode 1)
  foreach(flag SUPPRESSIONS BASELINE)
    string(TOLOWER "--${flag}" option)
    foreach(path IN LISTS arg_${flag})
      get_filename_component(path "${path}" ABSOLUTE)
      list(APPEND options ${option} "${path}")
    endforeach()
  endforeach()
  add_test(NAME "${arg_NAME}" WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    COMMAND sh -c "rm -f \"$0\"/*.ledger && exec \"$@\"" "${folder}"
      $<TARGET_FILE:cudaledger::cli> run ${options} ${arg_OPTIONS} -- ${arg_COMMAND})
endfunction()

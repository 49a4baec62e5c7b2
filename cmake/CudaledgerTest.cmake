# Adds a CTest test that runs a command under cudaledger, and fails if the command does or if it has findings.
#
#   cudaledger_add_test(NAME name COMMAND program [argument...]
#     [WORKING_DIRECTORY folder] [SUPPRESSIONS file...] [BASELINE file] [OPTIONS flag...])
#
# The program may be a target. Files are relative to the current source folder, and OPTIONS go to
# `cudaledger run`. The latest run's ledgers stay in cudaledger/NAME under the current build folder.
function(cudaledger_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY;BASELINE" "COMMAND;SUPPRESSIONS;OPTIONS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write cudaledger_add_test(NAME name COMMAND program [argument...] ...)")
  endif()
  set(tool $<TARGET_FILE:cudaledger::cli>)
  if(NOT TARGET cudaledger::cli)
    find_program(CUDALEDGER_PROGRAM cudaledger)
    if(NOT CUDALEDGER_PROGRAM)
      message(FATAL_ERROR "cudaledger_add_test needs cudaledger. Install it, or set CUDALEDGER_BUILD_TOOLS to ON.")
    endif()
    set(tool "${CUDALEDGER_PROGRAM}")
  endif()
  if(NOT arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  # Each word is quoted and evaluated, since expanding a list drops those that are empty.
  set(command "")
  foreach(word IN LISTS arg_COMMAND)
    if(command STREQUAL "" AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    string(APPEND command " [=====[${word}]=====]")
  endforeach()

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
  set(script [[rm -f "$0"/*.ledger && exec "$@"]])
  cmake_language(EVAL CODE "add_test(NAME \"\${arg_NAME}\" WORKING_DIRECTORY \"\${arg_WORKING_DIRECTORY}\"
    COMMAND sh -c \"\${script}\" \"\${folder}\" \"\${tool}\" run \${options} \${arg_OPTIONS} --${command})")
endfunction()

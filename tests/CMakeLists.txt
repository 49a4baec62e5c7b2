# Builds the simulated CUDA stack and the test programs, and registers the tests with CTest.
find_package(Threads REQUIRED)

# Adds a test with a label. A cross build adds it for two emulated processors: one that authenticates
# pointers, and the oldest Jetson's with 64 KiB pages.
function(add_labelled_test name label)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
  if(CMAKE_CROSSCOMPILING)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "QEMU_CPU=max,pauth-impdef=on")
    add_test(NAME ${name}_64k WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ${ARGN})
    set_tests_properties(${name}_64k PROPERTIES LABELS ${label} ENVIRONMENT
      "QEMU_CPU=cortex-a57;QEMU_PAGESIZE=65536;PYTEST_ADDOPTS=--builds=static,cuda-10.0")
  endif()
endfunction()

add_subdirectory(fake_cuda)
add_subdirectory(scenarios)
add_subdirectory(fixtures/attach)
add_subdirectory(fixtures/holders)
add_subdirectory(fixtures/random_calls)
add_subdirectory(unit/preload/unwind)

if(CUDALEDGER_BUILD_ANALYZER AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(unit)
  add_subdirectory(unit/preload)
  add_subdirectory(fuzz)
  add_subdirectory(fixtures)
  add_subdirectory(benchmarks)
endif()

# The distribution's interpreter comes first, because that is where its package manager puts pytest.
find_program(CUDALEDGER_PYTHON python3 HINTS /usr/bin NO_CMAKE_FIND_ROOT_PATH
  DOC "A Python 3.10 or later that has pytest")
if(NOT CUDALEDGER_PYTHON)
  # The demo builds without Python; the tests must then fail, not vanish.
  set(CUDALEDGER_PYTHON python3)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_labelled_test(check_layers lint COMMAND ${CUDALEDGER_PYTHON} scripts/check_layers.py)
endif()

set(options --build-dir=${PROJECT_BINARY_DIR} -q -p no:cacheprovider)
file(GLOB modules CONFIGURE_DEPENDS e2e/*/test_*.py)

# This machine's analyzer runs the emulator, which swaps the preload for the cross-built one.
if(CMAKE_CROSSCOMPILING)
  set(CUDALEDGER_HOST_PREFIX "" CACHE PATH "A build tree or install prefix with this machine's analyzer")
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  list(APPEND options --prefix=${CUDALEDGER_HOST_PREFIX} "--report-options=--sysroot '${CUDALEDGER_SYSROOT}'"
    "--emulator='${emulator}' -E 'LD_PRELOAD=$<TARGET_FILE:cudaledger_preload>'")
  list(FILTER modules INCLUDE REGEX "/test_(random_calls|random_graphs|scenarios|sysroot)\\.py$")
endif()

foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  add_labelled_test(${name} pytest COMMAND ${CUDALEDGER_PYTHON} -m pytest ${module} ${options})
  if(name MATCHES "^test_(faults|symbol_lookup|unusual_programs)$")
    add_labelled_test(${name}_host_heap pytest COMMAND ${CUDALEDGER_PYTHON} -m pytest ${module} ${options} --host-heap)
    add_labelled_test(${name}_holders pytest COMMAND ${CUDALEDGER_PYTHON} -m pytest ${module} ${options} --holders)
  endif()
endforeach()

# Builds the simulated CUDA stack and the test programs, and registers the pytest suite with CTest.
find_package(Threads REQUIRED)

add_subdirectory(sim)
add_subdirectory(scenarios)
add_subdirectory(property)
foreach(folder unit programs)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

# The distribution's interpreter comes first, because that is where its package manager puts pytest.
find_program(CUDALEDGER_PYTHON python3 HINTS /usr/bin NO_CMAKE_FIND_ROOT_PATH REQUIRED
  DOC "A Python 3.10 or later that has pytest")
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CUDALEDGER_PYTHON} -m pytest ${module} --build-dir=${PROJECT_BINARY_DIR} -q -p no:cacheprovider)
endforeach()

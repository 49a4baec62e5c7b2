# Builds <build>/property/random_calls, the program that test_property.py runs.
add_executable(random_calls random_calls.cc resources.cc)
target_link_libraries(random_calls PRIVATE cudasim_cuda Threads::Threads)
set_target_properties(random_calls PROPERTIES SKIP_BUILD_RPATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/property)

# Builds <build>/api: programs that use the C API and the GoogleTest listener.
find_package(GTest REQUIRED)
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/api)
add_compile_options(-O1 -g)
link_libraries(cudaledger::api)

add_executable(annotated annotated.c)
set_target_properties(annotated PROPERTIES C_STANDARD 23)
target_compile_definitions(annotated PRIVATE _GNU_SOURCE)
target_link_libraries(annotated PRIVATE cudasim_cuda Threads::Threads)

# Like the examples, it uses the real libraries unless LD_LIBRARY_PATH names the simulated ones.
add_executable(listened_suite listened_suite.cc)
target_link_libraries(listened_suite PRIVATE cudasim_cuda cudasim_cublas cudasim_cufft cudasim_cudart GTest::gtest_main)

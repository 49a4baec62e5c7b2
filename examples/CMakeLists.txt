# Builds the examples into <build>/examples.
#
# They link the simulated libraries, which have the real sonames, and carry no RPATH. So they use the real
# driver unless LD_LIBRARY_PATH names <build>/sim, and building them needs only the CUDA headers.
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_compile_options(-g)

find_package(GTest REQUIRED)
add_executable(contexts_per_test contexts_per_test/camera_rig.cc contexts_per_test/camera_test.cc)
target_link_libraries(contexts_per_test PRIVATE cudasim_cuda cudaledger::api GTest::gtest)

# CUDA 13 comes with libcufft.so.12, and CUDA 12 with libcufft.so.11.
add_library(tracker MODULE cufft_plugin/tracker.cc)
target_link_libraries(tracker PRIVATE cudasim_cufft$<$<VERSION_LESS:${CUDALEDGER_CUDA_VERSION},13000>:11>)
add_executable(cufft_plugin cufft_plugin/pipeline.cc)
target_link_libraries(cufft_plugin PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cufft_plugin tracker)

# These name the shared runtime, because the static one would build the simulation in.
set(runtime cudasim$<$<VERSION_LESS:${CUDALEDGER_CUDA_VERSION},13000>:_12>_cudart)
add_executable(inference_service inference_service/service.cc)
add_executable(idle_drift idle_drift/monitor.cc)
add_executable(first_event first_event/timer.cc)
foreach(example inference_service idle_drift first_event)
  target_link_libraries(${example} PRIVATE ${runtime})
endforeach()

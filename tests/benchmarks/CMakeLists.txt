# Builds <build>/benchmarks: the workloads on the lean driver. scripts/benchmark.sh builds those for a GPU.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
add_compile_options(-O2)

add_library(lean_driver SHARED lean_driver.cc)
set_target_properties(lean_driver PROPERTIES OUTPUT_NAME libcuda.so.1 PREFIX "" SUFFIX "")

add_library(lean_workloads OBJECT workloads.cc lean_runtime.cc)
target_link_libraries(lean_workloads PUBLIC cudasim_headers Threads::Threads ${CMAKE_DL_LIBS})
# The old kind of search path comes before LD_LIBRARY_PATH, which may name a real driver.
target_link_options(lean_workloads INTERFACE LINKER:--disable-new-dtags,-rpath,${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(lean_workloads lean_driver)

add_executable(lean_worker worker.cc)
target_link_libraries(lean_worker PRIVATE lean_workloads)
add_custom_target(benchmarks DEPENDS lean_worker)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(google_cases google_cases.cc)
  target_link_libraries(google_cases PRIVATE lean_workloads benchmark::benchmark)
  add_dependencies(benchmarks google_cases)
endif()

if(EXISTS ${CUDALEDGER_CUDA_INCLUDE_DIR}/cupti_callbacks.h)
  add_library(empty_callbacks OBJECT empty_callbacks.cc)
  target_link_libraries(empty_callbacks PRIVATE cudaledger_cuda_headers)
endif()

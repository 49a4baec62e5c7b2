# Defines cudaledger_cuda_headers. FindCUDAToolkit is not used, because it insists on nvcc and the
# runtime library, and the build needs neither.
find_path(CUDALEDGER_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda /opt/cuda ${PROJECT_SOURCE_DIR}/build/cuda-headers
  PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include targets/aarch64-linux/include
  NO_CMAKE_FIND_ROOT_PATH
  DOC "The folder with the CUDA Toolkit's headers")
if(NOT CUDALEDGER_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "No CUDA Toolkit headers were found. Run scripts/setup.sh, or pass -DCUDAToolkit_ROOT=DIR.")
endif()

file(STRINGS ${CUDALEDGER_CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" CUDALEDGER_CUDA_VERSION "${cuda_version}")
if(CUDALEDGER_CUDA_VERSION LESS 12000)
  message(FATAL_ERROR "${CUDALEDGER_CUDA_INCLUDE_DIR} holds CUDA ${CUDALEDGER_CUDA_VERSION}, and the build needs 12 or "
                      "13. Pass -DCUDALEDGER_CUDA_INCLUDE_DIR=DIR. The result still serves programs from CUDA 10.0 on.")
endif()

add_library(cudaledger_cuda_headers INTERFACE)
target_include_directories(cudaledger_cuda_headers SYSTEM INTERFACE ${CUDALEDGER_CUDA_INCLUDE_DIR})

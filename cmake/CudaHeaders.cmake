# Defines cudaledger_cuda_headers; under `cmake -P`, only succeeds if there are usable headers.
#
# FindCUDAToolkit is not used, because it insists on nvcc and the runtime library, and the build needs neither.

# Sets `out` to the CUDA_VERSION of the headers in `folder`, or to 0 if any that the build includes is missing.
function(cudaledger_header_version folder out)
  set(${out} 0 PARENT_SCOPE)
  set(headers cuda.h cudaTypedefs.h)
  if((BUILD_TESTING AND PROJECT_IS_TOP_LEVEL) OR CMAKE_SCRIPT_MODE_FILE)
    list(APPEND headers cuda_runtime_api.h crt/host_defines.h cufft.h)
  endif()
  foreach(header IN LISTS headers)
    if(NOT EXISTS ${folder}/${header})
      return()
    endif()
  endforeach()
  file(STRINGS ${folder}/cuda.h line REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${line}")
  set(${out} ${version} PARENT_SCOPE)
endfunction()

set(CUDALEDGER_CUDA_INCLUDE_DIR "" CACHE PATH "The folder with the CUDA Toolkit's headers")
set(candidates ${CUDALEDGER_CUDA_INCLUDE_DIR})
if(NOT candidates)
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source_dir)
  foreach(root ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda
               ${source_dir}/build/cuda-headers $ENV{CONDA_PREFIX} /usr)
    file(GLOB targets ${root}/targets/*/include)
    list(APPEND candidates ${root}/include ${targets})
  endforeach()
endif()

# An older toolkit is passed over, since a machine that runs CUDA 11 can still build with newer headers.
foreach(folder IN LISTS candidates)
  cudaledger_header_version(${folder} CUDALEDGER_CUDA_VERSION)
  if(CUDALEDGER_CUDA_VERSION GREATER_EQUAL 12000)
    set_property(CACHE CUDALEDGER_CUDA_INCLUDE_DIR PROPERTY VALUE ${folder})
    break()
  endif()
endforeach()
if(NOT CUDALEDGER_CUDA_VERSION GREATER_EQUAL 12000)
  list(JOIN candidates ", " candidates)
  message(FATAL_ERROR "The headers of CUDA 12 or 13 were not found in ${candidates}. Run scripts/setup.sh, or pass "
                      "-DCUDALEDGER_CUDA_INCLUDE_DIR=DIR. The result still serves programs from CUDA 10.0 on.")
endif()

if(NOT CMAKE_SCRIPT_MODE_FILE)
  add_library(cudaledger_cuda_headers INTERFACE)
  target_include_directories(cudaledger_cuda_headers SYSTEM INTERFACE ${CUDALEDGER_CUDA_INCLUDE_DIR})
endif()

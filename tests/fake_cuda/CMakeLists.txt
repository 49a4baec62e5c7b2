# Builds the simulated driver, runtime and libraries into <build>/sim. None of them is ever installed.
set(sim_dir ${PROJECT_BINARY_DIR}/sim)

# Lets a program include the CUDA headers, tests/fake_cuda/control.h and tests/fake_cuda/prototypes.h.
add_library(cudasim_headers INTERFACE)
target_include_directories(cudasim_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(cudasim_headers INTERFACE cudaledger_cuda_headers)

# A user's stack passes through the runtime and the libraries, so they are built as NVIDIA ships them:
# without debug info, and with a frame for each public function.
set(closed_source_flags -O1 -g0 -fno-optimize-sibling-calls -fno-exceptions)

function(cudasim_add_objects target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  add_library(${target} OBJECT ${arg_SOURCES})
  target_compile_options(${target} PRIVATE ${arg_OPTIONS})
  target_link_libraries(${target} PRIVATE cudasim_headers)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# Links the file `soname`, which exports what matches EXPORTS; if VERSIONED, under the soname as version.
function(cudasim_add_shared target folder soname)
  cmake_parse_arguments(PARSE_ARGV 3 arg "VERSIONED" "" "EXPORTS;LINK")
  set(node "")
  if(arg_VERSIONED)
    set(node ${soname})
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${node} { global: ${arg_EXPORTS}; local: *; };\n")
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE ${arg_LINK} Threads::Threads ${CMAKE_DL_LIBS} INTERFACE cudasim_headers)
  target_link_options(${target} PRIVATE -s LINKER:-Bsymbolic,--no-undefined,--as-needed,--version-script=${script})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${soname} PREFIX "" SUFFIX "" LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${script} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endfunction()

cudasim_add_objects(cudasim_driver_objects OPTIONS -O2 -g0 -fno-semantic-interposition SOURCES
  driver/contexts.cc driver/graphs.cc driver/handles.cc driver/memory.cc driver/objects.cc driver/pools.cc
  driver/process.cc driver/sharing.cc driver/streams.cc driver/virtual_memory.cc)
cudasim_add_objects(cudasim_runtime_objects OPTIONS ${closed_source_flags}
  SOURCES runtime/resources.cc runtime/stream_calls.cc)
cudasim_add_objects(cudasim_runtime_ptsz_objects OPTIONS ${closed_source_flags} -DCUDA_API_PER_THREAD_DEFAULT_STREAM
  SOURCES runtime/stream_calls.cc)
cudasim_add_objects(cudasim_cufft_objects OPTIONS ${closed_source_flags} SOURCES libraries/cufft.cc)
cudasim_add_objects(cudasim_handle_objects OPTIONS ${closed_source_flags} SOURCES libraries/library_handle.cc)
cudasim_add_objects(cudasim_small_objects OPTIONS ${closed_source_flags} SOURCES libraries/objects.cc)
cudasim_add_objects(cudasim_video_objects OPTIONS ${closed_source_flags} SOURCES libraries/video.cc)

# Defines <prefix>_cudart and <prefix>_cudart_static for one CUDA version.
function(cudasim_add_runtime prefix version folder runtime_soname)
  cudasim_add_objects(${prefix}_lifetime_objects OPTIONS ${closed_source_flags} -DCUDASIM_VERSION=${version}
    SOURCES runtime/lifetime.cc)
  set(runtime ${prefix}_lifetime_objects cudasim_runtime_objects cudasim_runtime_ptsz_objects)
  cudasim_add_shared(${prefix}_cudart ${folder} ${runtime_soname} VERSIONED EXPORTS cuda* LINK ${runtime})

  add_library(${prefix}_cudart_static STATIC)
  target_link_libraries(${prefix}_cudart_static PRIVATE ${runtime} Threads::Threads ${CMAKE_DL_LIBS}
    INTERFACE cudasim_headers)
  # The real archive's symbols are hidden, so each module that links it has a runtime of its own.
  target_link_options(${prefix}_cudart_static INTERFACE LINKER:--exclude-libs,libcudart_static.a)
  set_target_properties(${prefix}_cudart_static PROPERTIES OUTPUT_NAME cudart_static LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY ${folder})
endfunction()

# The same, and <prefix>_cuda and <prefix>_cufft.
function(cudasim_add_toolkit prefix version folder runtime_soname cufft_soname)
  cudasim_add_objects(${prefix}_entry_objects OPTIONS -O1 -g0 -DCUDASIM_VERSION=${version}
    SOURCES driver/entry_points.cc)
  cudasim_add_shared(${prefix}_cuda ${folder} libcuda.so.1 EXPORTS cu* CudaSim*
    LINK ${prefix}_entry_objects cudasim_driver_objects)
  target_link_options(${prefix}_cuda PRIVATE LINKER:-z,nodelete)

  cudasim_add_runtime(${prefix} ${version} ${folder} ${runtime_soname})
  cudasim_add_shared(${prefix}_cufft ${folder} ${cufft_soname} VERSIONED EXPORTS cufft*
    LINK cudasim_cufft_objects cudasim_small_objects ${prefix}_cudart_static)
endfunction()

cudasim_add_toolkit(cudasim 13000 ${sim_dir} libcudart.so.13 libcufft.so.12)
cudasim_add_runtime(cudasim_12 12000 ${sim_dir} libcudart.so.12)
set_target_properties(cudasim_12_cudart_static PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${sim_dir}/cuda-12)
cudasim_add_toolkit(cudasim_11.4 11040 ${sim_dir}/cuda-11.4 libcudart.so.11.0 libcufft.so.10)
cudasim_add_toolkit(cudasim_10.0 10000 ${sim_dir}/cuda-10.0 libcudart.so.10.0 libcufft.so.10.0)

cudasim_add_shared(cudasim_cufft11 ${sim_dir} libcufft.so.11 VERSIONED EXPORTS cufft*
  LINK cudasim_cufft_objects cudasim_cudart_static)

# Defines cudasim_<name> from libraries/<source>.cc; further arguments go to cudasim_add_shared.
function(cudasim_add_library name source soname)
  cudasim_add_objects(cudasim_${name}_objects OPTIONS ${closed_source_flags} SOURCES libraries/${source}.cc)
  cudasim_add_shared(cudasim_${name} ${sim_dir} ${soname} ${ARGN} LINK cudasim_${name}_objects)
endfunction()

set(handles LINK cudasim_handle_objects cudasim_small_objects cudasim_cudart_static)
cudasim_add_library(cublas cublas libcublas.so.13 VERSIONED EXPORTS cublas* ${handles})
cudasim_add_library(cublasLt cublas_lt libcublasLt.so.13 VERSIONED EXPORTS cublasLt* ${handles})
cudasim_add_library(cudnn_graph cudnn_graph libcudnn_graph.so.9 VERSIONED EXPORTS cudnn* ${handles})
cudasim_add_library(cudnn cudnn libcudnn.so.9 VERSIONED EXPORTS cudnn*)
cudasim_add_library(cusparse cusparse libcusparse.so.12 VERSIONED EXPORTS cusparse* ${handles})
cudasim_add_library(cusolver cusolver libcusolver.so.12 VERSIONED EXPORTS cusolverDn* cusolverSp* ${handles} cudasim_cublas)
cudasim_add_library(curand curand libcurand.so.10 VERSIONED EXPORTS curand* ${handles})
cudasim_add_library(nccl nccl libnccl.so.2 EXPORTS nccl* ${handles})
set(objects LINK cudasim_small_objects cudasim_cudart_static)
cudasim_add_shared(cudasim_cusolverMg ${sim_dir} libcusolverMg.so.12 VERSIONED EXPORTS cusolverMg* ${objects})
cudasim_add_shared(cudasim_nvrtc ${sim_dir} libnvrtc.so.13 VERSIONED EXPORTS nvrtc* ${objects})
cudasim_add_shared(cudasim_nvJitLink ${sim_dir} libnvJitLink.so.13 VERSIONED EXPORTS __nvJitLink* ${objects})
cudasim_add_shared(cudasim_nvjpeg ${sim_dir} libnvjpeg.so.13 VERSIONED EXPORTS nvjpeg* ${objects})
cudasim_add_shared(cudasim_nppisu ${sim_dir} libnppisu.so.13 VERSIONED EXPORTS nppi* ${objects})
cudasim_add_shared(cudasim_cufile ${sim_dir} libcufile.so.0 EXPORTS cuFile* ${objects})
cudasim_add_shared(cudasim_cutensor ${sim_dir} libcutensor.so.2 EXPORTS cutensor* ${objects})
cudasim_add_shared(cudasim_nvcuvid ${sim_dir} libnvcuvid.so.1 EXPORTS cuvid* LINK cudasim_video_objects cudasim_cuda)
cudasim_add_shared(cudasim_nvenc ${sim_dir} libnvidia-encode.so.1 EXPORTS NvEnc* LINK cudasim_video_objects cudasim_cuda)
cudasim_add_library(nvml nvml libnvidia-ml.so.1 EXPORTS nvml* LINK cudasim_cuda)
add_dependencies(cudasim_cudnn cudasim_cudnn_graph)

# The frameworks' stand-ins lie as they would in a Python environment. Unlike NVIDIA's libraries they keep their
# symbols, and their own calls are bound by name.
function(cudasim_add_framework name path)
  add_library(cudasim_${name} SHARED frameworks/${name}.cc)
  target_compile_options(cudasim_${name} PRIVATE -O1 -g0 -fno-optimize-sibling-calls -fno-inline)
  target_link_libraries(cudasim_${name} PRIVATE cudasim_cuda Threads::Threads ${ARGN})
  cmake_path(GET path FILENAME file)
  cmake_path(GET path PARENT_PATH folder)
  set_target_properties(cudasim_${name} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${sim_dir}/site-packages/${folder} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endfunction()

cudasim_add_framework(c10 torch/lib/libc10.so)
cudasim_add_framework(c10_cuda torch/lib/libc10_cuda.so cudasim_c10)
cudasim_add_framework(cupy_memory cupy/cuda/memory.abi3.so)
cudasim_add_framework(tensorflow tensorflow/libtensorflow_framework.so)
cudasim_add_framework(xla_plugin jax_plugins/xla_cuda/xla_cuda_plugin.so)

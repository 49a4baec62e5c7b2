# Builds <build>/programs: the hosts, plugins and other preloads that the preload must not harm.
include(CheckCSourceCompiles)

# The tests choose the driver and the plugins with LD_LIBRARY_PATH.
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
# For unnamed parameters.
set(CMAKE_C_STANDARD 23)
add_custom_target(host_programs)
add_dependencies(host_programs cudaledger_preload cudasim_cufft cudasim_nvml)

# Builds `name` as a program or a library; its target is host_<name>.
function(add_host type name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LINK;OPTIONS")
  if(type STREQUAL "program")
    add_executable(host_${name} ${arg_SOURCES})
  else()
    add_library(host_${name} SHARED ${arg_SOURCES})
  endif()
  set_target_properties(host_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(host_${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
  target_compile_options(host_${name} PRIVATE -O1 -g ${arg_OPTIONS})
  target_link_options(host_${name} PRIVATE LINKER:--as-needed,-z,lazy ${arg_OPTIONS})
  target_link_libraries(host_${name} PRIVATE ${arg_LINK} cudasim_headers Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(host_programs host_${name})
endfunction()

foreach(name asks_alive churn exit_in_handler fork_in_dlclose heap_user sampled service stalled workload)
  add_host(program ${name} SOURCES ${name}.c LINK cudasim_cuda)
endforeach()
target_compile_options(host_heap_user PRIVATE -fno-builtin)
set_target_properties(host_fork_in_dlclose PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(host_asks_alive PRIVATE cudaledger_api)
add_host(program leaves_calls SOURCES leaves_calls.cc LINK host_calls_back cudasim_cuda cudaledger_api)
add_host(program plugin_host SOURCES plugin_host.c)
add_host(program early_and_late SOURCES early_and_late.c LINK host_early_library cudasim_cuda)
add_host(program odd_stacks SOURCES odd_stacks.c no_unwind_data.c LINK cudasim_cuda)
set_source_files_properties(no_unwind_data.c PROPERTIES
  COMPILE_OPTIONS "-g0;-fno-asynchronous-unwind-tables;-fno-unwind-tables;-fomit-frame-pointer")

foreach(name bare_driver calls_back interposer odd_file_system prober slow_to_unload stalled_disk
             thread_watcher)
  add_host(library ${name} SOURCES plugins/${name}.c)
endforeach()
set_target_properties(host_bare_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/bare)
add_host(library video_decoder SOURCES plugins/video_decoder.c LINK cudasim_cuda)
add_host(library same_as_decoder SOURCES plugins/video_decoder.c LINK cudasim_cuda)
set_target_properties(host_video_decoder PROPERTIES OUTPUT_NAME nvcuvid SUFFIX .so.1)
add_host(library early_library SOURCES plugins/early_library.c LINK cudasim_cuda)
add_host(library new_user SOURCES plugins/new_user.cc OPTIONS -O0)
add_host(library own_new SOURCES plugins/new_user.cc OPTIONS -O0 -DOWN_NEW)
add_host(library early_heap SOURCES plugins/early_heap.c)
add_host(library unwinding SOURCES plugins/unwinding.cc LINK cudasim_cuda)
add_host(library future_user SOURCES plugins/future_user.c LINK host_bare_driver)
add_host(library first_twin SOURCES plugins/driver_user.c LINK cudasim_cuda OPTIONS -DBYTES=1000)
add_host(library second_twin SOURCES plugins/driver_user.c LINK cudasim_cuda OPTIONS -DBYTES=3000)
add_host(library mid_load SOURCES plugins/mid_load.c OPTIONS -fno-plt)
add_host(library half_loaded SOURCES plugins/driver_user.c LINK -Wl,--no-as-needed host_mid_load cudasim_cuda
  OPTIONS -DBYTES=3000)
add_host(library first_namesake SOURCES plugins/namesake.c OPTIONS -DNUMBER=1 -fno-inline)
add_host(library second_namesake SOURCES plugins/namesake.c OPTIONS -DNUMBER=2 -fno-inline)
add_host(library shared_runtime SOURCES plugins/runtime_user.c LINK cudasim_cudart)
add_host(library static_runtime SOURCES plugins/runtime_user.c LINK cudasim_cudart_static)
add_host(library static_cufft SOURCES plugins/cufft_user.c LINK cudasim_cufft_objects cudasim_cudart_static)
# As in libcufft_static.a, whose calls are bound when it is linked.
target_link_options(host_static_cufft PRIVATE LINKER:-Bsymbolic)
set_target_properties(host_static_runtime host_static_cufft PROPERTIES LINKER_LANGUAGE CXX)

file(GLOB loader ${PROJECT_SOURCE_DIR}/preload/loader/*.cc)
add_host(program bind_race LINK cudaledger_format
  SOURCES bind_race.cc ${loader} ${PROJECT_SOURCE_DIR}/preload/hooks/providers.cc ${PROJECT_SOURCE_DIR}/preload/guest/lock.cc)
add_labelled_test(bind_race preload COMMAND host_bind_race)

# The tests that need a sanitizer are skipped where the compiler lacks it.
foreach(sanitizer address thread)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${sanitizer})
  check_c_source_compiles("int main(void) { return 0; }" CUDALEDGER_HAS_${sanitizer}_SANITIZER)
  if(CUDALEDGER_HAS_${sanitizer}_SANITIZER AND NOT CUDALEDGER_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_host(program workload_${sanitizer} SOURCES workload.c LINK cudasim_cuda OPTIONS -fsanitize=${sanitizer})
  endif()
endforeach()
if(TARGET host_workload_thread)
  add_host(program sampled_thread SOURCES sampled.c LINK cudasim_cuda OPTIONS -fsanitize=thread)
  cudaledger_add_preload(cudaledger_preload_tsan ${PROJECT_BINARY_DIR}/programs/tsan)
  target_compile_options(cudaledger_preload_tsan PRIVATE -fsanitize=thread -O1 -g1)
  add_dependencies(host_programs cudaledger_preload_tsan)
endif()

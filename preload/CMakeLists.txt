# libcudaledger.so and its two helpers. They need only the C library and libgcc_s, so they are linked as C.
find_path(LIBUNWIND_INCLUDE_DIR libunwind-common.h PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED
  DOC "libunwind's headers (libunwind-dev); the library itself is loaded at run time")

# The version script has a node for each soname that the hooks are exported under.
list(JOIN CUDALEDGER_SONAMES " {};\n" nodes)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
# The only C++ names that are exported are the frameworks' hooks, in the namespaces at, c10 and tsl.
file(CONFIGURE OUTPUT ${version_script}
  CONTENT "CUDALEDGER { local: cudaledger_alias_*; _Z[!N]*; _ZN[!23]*; };\n${nodes} {};\n")

# The Python half of the search for holders becomes two string literals.
function(write_holders_script output)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/holders/python/script)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  list(REMOVE_ITEM files ${folder}/loader.py)
  file(READ ${folder}/loader.py loader)
  set(text "constexpr char kLoader[] = R\"python(${loader})python\";\nconstexpr char kModules[] =")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} source)
    string(APPEND text " \"${name}\\f\" R\"python(${source})python\" \"\\f\"")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@text@;\n" @ONLY)
endfunction()
write_holders_script(generated/holders_script.inc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
file(GLOB heap_sources CONFIGURE_DEPENDS heap_sampler/*.cc)
file(GLOB_RECURSE stubs CONFIGURE_DEPENDS *_${CMAKE_SYSTEM_PROCESSOR}.S library_stubs.S)
list(REMOVE_ITEM sources ${heap_sources} ${CMAKE_CURRENT_SOURCE_DIR}/load_watcher/load_watcher.cc)
add_library(cudaledger_preload_sources INTERFACE)
target_sources(cudaledger_preload_sources INTERFACE ${sources} ${stubs})
target_include_directories(cudaledger_preload_sources SYSTEM INTERFACE ${LIBUNWIND_INCLUDE_DIR})
target_include_directories(cudaledger_preload_sources INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(cudaledger_preload_sources INTERFACE
  cudaledger_format cudaledger_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cudaledger_preload_sources INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fasynchronous-unwind-tables>"
  -U_GLIBCXX_ASSERTIONS -fno-plt)
# A wide load of what narrow stores have just written stalls the processor.
target_compile_options(cudaledger_preload_sources INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-tree-slp-vectorize>)
target_link_options(cudaledger_preload_sources INTERFACE
  LINKER:--version-script=${version_script} LINKER:--as-needed LINKER:--build-id LINKER:-z,now LINKER:-z,nodelete
  LINKER:-Bsymbolic-functions)
set_property(TARGET cudaledger_preload_sources PROPERTY INTERFACE_LINK_DEPENDS ${version_script})

if(CUDALEDGER_LINK_LIBUNWIND)
  find_library(LIBUNWIND_REMOTE_ARCHIVE libunwind-${CMAKE_SYSTEM_PROCESSOR}.a REQUIRED)
  find_library(LIBUNWIND_LOCAL_ARCHIVE libunwind.a REQUIRED)
  target_link_libraries(cudaledger_preload_sources INTERFACE ${LIBUNWIND_REMOTE_ARCHIVE} ${LIBUNWIND_LOCAL_ARCHIVE})
  target_link_options(cudaledger_preload_sources INTERFACE LINKER:--exclude-libs,ALL)
endif()

# The tests build a second copy, with ThreadSanitizer.
function(cudaledger_add_preload target folder)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE cudaledger_preload_sources)
  get_target_property(sources cudaledger_preload_sources INTERFACE_SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  foreach(source IN LISTS sources)
    string(REGEX MATCH ".*/preload/(sources/[^/]*/[^/]*/|sources/[^/]*|[^/]*)" match ${source})
    string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUDALEDGER_UNITY} UNITY_BUILD_MODE GROUP
    OUTPUT_NAME cudaledger LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET hidden LINKER_LANGUAGE C)
endfunction()

cudaledger_add_preload(cudaledger_preload ${PROJECT_BINARY_DIR}/lib)
if(NOT CUDALEDGER_SANITIZE)
  target_link_options(cudaledger_preload PRIVATE LINKER:-z,defs)
endif()

add_library(cudaledger_heap SHARED ${heap_sources} elf/dynamic_section.cc)
target_link_libraries(cudaledger_heap PRIVATE cudaledger_format)
# The compiler must not turn one hook into a call of another, and exceptions pass through operator new's.
target_compile_options(cudaledger_heap PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-builtin
  -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS -fno-plt)
target_link_options(cudaledger_heap PRIVATE LINKER:--as-needed,--build-id,--hash-style=both,-z,now,-z,nodelete)
set_target_properties(cudaledger_heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINKER_LANGUAGE C)

add_library(cudaledger_attach SHARED load_watcher/load_watcher.cc)
target_link_options(cudaledger_attach PRIVATE LINKER:--as-needed,-z,nodelete)
set_target_properties(cudaledger_attach PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINKER_LANGUAGE C)
add_dependencies(cudaledger_preload cudaledger_heap cudaledger_attach)

install(TARGETS cudaledger_preload cudaledger_heap cudaledger_attach LIBRARY DESTINATION lib)

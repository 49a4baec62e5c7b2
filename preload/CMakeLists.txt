# libcudaledger.so. It needs only the C library and libgcc_s, so it is linked as C.
find_path(LIBUNWIND_INCLUDE_DIR libunwind-common.h PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED
  DOC "libunwind's headers (libunwind-dev); the library itself is loaded at run time")

# The version script has a node for each soname that the hooks are exported under.
file(READ hooks/sonames.h sonames)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hooks/sonames.h)
string(REGEX MATCHALL "lib[A-Za-z_]+\\.so\\.[0-9.]+" sonames "${sonames}")
list(JOIN sonames " {};\n" nodes)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "CUDALEDGER { local: cudaledger_alias_*; _Z*; };\n${nodes} {};\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/loader/dlsym_${CMAKE_SYSTEM_PROCESSOR}.S)

add_library(cudaledger_preload SHARED ${sources})
target_include_directories(cudaledger_preload SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIR})
target_link_libraries(cudaledger_preload PRIVATE cudaledger_format cudaledger_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cudaledger_preload PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fasynchronous-unwind-tables>"
  -U_GLIBCXX_ASSERTIONS -fno-plt)
target_link_options(cudaledger_preload PRIVATE
  LINKER:--version-script=${version_script} LINKER:--as-needed LINKER:--build-id LINKER:-z,now LINKER:-z,nodelete
  LINKER:-Bsymbolic-functions $<$<NOT:$<BOOL:${CUDALEDGER_SANITIZE}>>:LINKER:-z,defs>)
set_target_properties(cudaledger_preload PROPERTIES
  OUTPUT_NAME cudaledger
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  LINKER_LANGUAGE C
  LINK_DEPENDS ${version_script})
install(TARGETS cudaledger_preload LIBRARY DESTINATION lib)

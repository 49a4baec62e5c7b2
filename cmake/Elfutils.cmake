# Defines cudaledger_elfutils: the static libraries of scripts/elfutils.sh if they are there, else the system's.
set(built ${PROJECT_SOURCE_DIR}/build/elfutils)
if(CMAKE_CROSSCOMPILING)
  set(built "")
endif()
set(CUDALEDGER_ELFUTILS "${built}" CACHE PATH "Where scripts/elfutils.sh has put elfutils; empty for the system's")

add_library(cudaledger_elfutils INTERFACE)
if(CUDALEDGER_ELFUTILS AND EXISTS ${CUDALEDGER_ELFUTILS}/lib/libdw.a)
  find_library(ZSTD_LIBRARY zstd REQUIRED DOC "zstd (libzstd-dev)")
  find_library(LZMA_LIBRARY lzma REQUIRED DOC "liblzma (liblzma-dev)")
  target_include_directories(cudaledger_elfutils SYSTEM INTERFACE ${CUDALEDGER_ELFUTILS}/include)
  target_link_libraries(cudaledger_elfutils INTERFACE ${CUDALEDGER_ELFUTILS}/lib/libdw.a
    ${CUDALEDGER_ELFUTILS}/lib/libelf.a ${CUDALEDGER_ELFUTILS}/lib/libeu.a
    ${ZSTD_LIBRARY} ${LZMA_LIBRARY} ZLIB::ZLIB Threads::Threads)
else()
  find_library(LIBDW_LIBRARY dw REQUIRED DOC "elfutils' libdw (libdw-dev)")
  find_library(LIBELF_LIBRARY elf REQUIRED DOC "elfutils' libelf (libelf-dev)")
  find_path(LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)
  target_include_directories(cudaledger_elfutils SYSTEM INTERFACE ${LIBDW_INCLUDE_DIR})
  target_link_libraries(cudaledger_elfutils INTERFACE ${LIBDW_LIBRARY} ${LIBELF_LIBRARY})
endif()

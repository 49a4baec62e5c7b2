# Cross-compiles for aarch64 with Debian's g++-aarch64-linux-gnu, against scripts/arm64-sysroot.sh's libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET default_sysroot NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/arm64-sysroot)
set(CUDALEDGER_SYSROOT ${default_sysroot} CACHE PATH "The root of the board's file system")
set(CMAKE_FIND_ROOT_PATH ${CUDALEDGER_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CUDALEDGER_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
  ${CUDALEDGER_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CUDALEDGER_SYSROOT}/usr/share/pkgconfig)
# Where the linker finds what the libraries themselves need.
set(CMAKE_EXE_LINKER_FLAGS_INIT
  -Wl,-rpath-link,${CUDALEDGER_SYSROOT}/usr/lib/aarch64-linux-gnu:${CUDALEDGER_SYSROOT}/lib/aarch64-linux-gnu)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CUDALEDGER_SYSROOT})

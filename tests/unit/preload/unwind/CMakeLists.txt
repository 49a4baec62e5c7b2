# Builds <build>/unwind/unwind_test from the preload's unwinder, and the libraries whose frames it unwinds.
set(folder ${PROJECT_BINARY_DIR}/unwind)

file(GLOB unwinder CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/preload/unwind/*.cc ${PROJECT_SOURCE_DIR}/preload/elf/*.cc)
add_executable(unwind_test unwind_test.cc special_frames.cc stack_checker.cc ${unwinder} ${PROJECT_SOURCE_DIR}/preload/base/lock.cc)
target_include_directories(unwind_test SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIR})
target_compile_definitions(unwind_test PRIVATE FRAMES_FOLDER="${folder}" EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
target_link_libraries(unwind_test PRIVATE cudaledger_format Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(unwind_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} POSITION_INDEPENDENT_CODE ON)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(unprotected -mbranch-protection=none)
  set(protected -mbranch-protection=standard)
else()
  set(unprotected -fcf-protection=none)
  set(protected -fcf-protection=full -fstack-clash-protection)
endif()

function(add_frames variant)
  add_library(frames_${variant} MODULE frames.cc)
  target_include_directories(frames_${variant} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(frames_${variant} PRIVATE ${ARGN})
  set_target_properties(frames_${variant} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(unwind_test frames_${variant})
endfunction()

add_frames(O0 -O0 ${unprotected})
add_frames(O2 -O2 -fomit-frame-pointer ${unprotected})
add_frames(O2_padded -O2 -fomit-frame-pointer -DPADDING=64 ${unprotected})
add_frames(O2_frame_pointer -O2 -fno-omit-frame-pointer ${unprotected})
add_frames(O2_protected -O2 -fomit-frame-pointer -fstack-protector-all ${protected})
set(no_tables -fno-exceptions -fno-asynchronous-unwind-tables -fno-unwind-tables)
add_frames(no_unwind_data -O2 -fno-omit-frame-pointer ${no_tables} ${protected})
add_frames(bare -O2 -fomit-frame-pointer ${no_tables})

foreach(case unoptimised optimised protected mixed no_unwind_data no_way_to_unwind signals makecontext threads deep
             many unloading probing without_libunwind)
  add_labelled_test(unwind_${case} unwind COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:unwind_test> ${case})
endforeach()

# Builds bind_race from the preload's code that binds a wrapper to a real function.
file(GLOB loader ${PROJECT_SOURCE_DIR}/preload/elf/*.cc)
add_executable(bind_race bind_race.cc ${loader} ${PROJECT_SOURCE_DIR}/preload/sources/interpose/binding/real_functions.cc
  ${PROJECT_SOURCE_DIR}/preload/base/lock.cc)
target_compile_options(bind_race PRIVATE -O1 -g)
target_link_libraries(bind_race PRIVATE cudaledger_format cudaledger_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
add_labelled_test(bind_race preload COMMAND bind_race)

// libcudaledger_attach.so, which tells an attached preload of every library that is loaded later.
//
// The start-up code of each library calls __gmon_start__, the profiler's entry point, if anything defines it.
// That is after the library has been relocated and before its constructors. So this one symbol is made
// global, and none of the preload's.
#include <atomic>

extern "C" {

std::atomic<void (*)()> cudaledger_on_load{nullptr};

void __gmon_start__() {
  if (void (*callback)() = cudaledger_on_load) callback();
}
}

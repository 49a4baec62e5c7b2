// Tells the preload when main returns, which is before any destructor runs.
#include "preload/heap_sampler/next.h"
#include "preload/heap_sampler/recording.h"

namespace cudaledger::preload::heap {
namespace {

using Main = int(int, char**, char**);
Main* real_main = nullptr;

[[gnu::noinline]] void AfterMain() { cudaledger_block_sink.main_returned(CUDALEDGER_CALLER()); }

int WrappedMain(int count, char** arguments, char** variables) {
  const int status = real_main(count, arguments, variables);
  AfterMain();
  return status;
}

}  // namespace

CUDALEDGER_EXPORT int HookStart(Main*, int, char**, void*, void*, void*, void*) __asm__("__libc_start_main");
int HookStart(Main* main, int count, char** arguments, void* start, void* end, void* loader_end,
              void* stack) {
  real_main = main;
  return Next<"__libc_start_main", decltype(HookStart)>::Call(records_all ? WrappedMain : main, count,
                                                              arguments, start, end, loader_end, stack);
}

}  // namespace cudaledger::preload::heap

// Calls CUDA from constructors, destructors, exit handlers and the end of a thread, and leaks 1000 bytes.
#include <limits.h>

#include "tests/programs/program.h"

void UseEarlyLibrary(void);

static CUdeviceptr until_destructor;
static CUdeviceptr until_exit_handler;
static pthread_key_t key;

__attribute__((constructor)) static void Construct(void) {
  UseCuda();
  CU(cuMemAlloc(&until_destructor, 10));
}

__attribute__((destructor)) static void Destruct(void) {
  dprintf(2, "the program's destructor: %d\n", cuMemFree(until_destructor));
}

static void AtExit(void) { dprintf(2, "the exit handler: %d\n", cuMemFree(until_exit_handler)); }

// Asks to be run again, so that it also runs after the preload's own destructor for this thread.
static void AtThreadEnd(void* memory) {
  static _Thread_local int rounds;
  MakeAndRelease();
  if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(key, memory);
  } else {
    CU(cuMemFree((CUdeviceptr)memory));
  }
}

static void* Work(void*) {
  UseCuda();
  CUdeviceptr memory = 0;
  CU(cuMemAlloc(&memory, 30));
  pthread_setspecific(key, (void*)memory);
  return NULL;
}

int main(void) {
  UseEarlyLibrary();
  CU(cuMemAlloc(&until_exit_handler, 20));
  atexit(AtExit);
  pthread_key_create(&key, AtThreadEnd);
  for (int i = 0; i < 10; ++i) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, Work, NULL) == 0);
    pthread_join(thread, NULL);
  }
  Leak(1000);
  return 0;
}

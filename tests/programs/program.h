// What the test programs share. Each takes a list of steps as arguments, such as "start hold=10 kill".
#pragma once

#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C, which one C++ plugin includes too.

#define REQUIRE(condition)                                           \
  do {                                                               \
    if (!(condition)) {                                              \
      dprintf(1, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                     \
    }                                                                \
  } while (0)
#define CU(call) REQUIRE((call) == CUDA_SUCCESS)

// Keeps a function in the stack of its last call.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define NOINLINE __attribute__((noinline))

// A step's value is what follows its "=", or empty.
struct Step {
  const char* name;
  void (*run)(const char* value);
};

// `steps` ends with an empty row. Each step is echoed, so that the output shows how far the program came.
static inline int RunSteps(const struct Step* steps, char** arguments) {
  while (*++arguments != NULL) {
    const size_t length = strcspn(*arguments, "=");
    const struct Step* step = steps;
    while (step->name != NULL &&
           (strlen(step->name) != length || memcmp(step->name, *arguments, length) != 0))
      ++step;
    REQUIRE(step->name != NULL);
    step->run(*arguments + length + ((*arguments)[length] == '='));
    dprintf(1, "%s\n", step->name);
  }
  return 0;
}

// Readies CUDA for the calling thread. The context is retained once, and shows as one unreleased reference.
static inline void UseCuda(void) {
  static CUcontext context;
  if (context == NULL) {
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, 0));
  }
  CU(cuCtxSetCurrent(context));
}

static inline void Leak(size_t bytes) {
  CUdeviceptr memory = 0;
  CU(cuMemAlloc(&memory, bytes));
}

static inline void MakeAndRelease(void) {
  CUevent event = NULL;
  CU(cuEventCreate(&event, 0));
  CU(cuEventDestroy(event));
}

// Calls `work` under a stack that is different for each `path` below 2 to the power of `bits`.
static NOINLINE __attribute__((unused)) void Descend(unsigned long path, int bits, void (*work)(void)) {
  if (bits == 0) {
    work();
    KEEP_FRAME();
  } else if (path & 1) {
    Descend(path >> 1, bits - 1, work);
    __asm__ volatile("nop");
  } else {
    Descend(path >> 1, bits - 1, work);
    __asm__ volatile("nop; nop");
  }
}

// NOLINTEND(modernize-use-nullptr)

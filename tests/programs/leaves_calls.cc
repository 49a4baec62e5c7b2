// Leaves a hooked call without returning from it, and then leaks 1000 bytes: leaves_calls CALL WAY DEPTH.
// A DEPTH of -1 returns from main instead, and -2 calls _exit.
#include <csetjmp>
#include <string_view>

#include "cudaledger/cudaledger.h"
#include "tests/programs/program.h"

extern "C" {
extern void (*inside_next_call)();
int cufftCreate(int* plan);
}

namespace {

std::jmp_buf back;
// One place for every allocation, so that the second looks like the first seen again.
CUdeviceptr memory;
std::string_view call;

// The unused room keeps the frames of the abandoned call as they were.
NOINLINE void LeakBelow(int depth) {
  volatile char room[4096];
  room[0] = 0;
  if (depth > 0) LeakBelow(depth - 1);
  if (depth == 0) CU(cuMemAlloc(&memory, 1000));
  static_cast<void>(room[0]);
}

void Stay() {
  CUdeviceptr inner = 0;
  CU(cuMemAlloc(&inner, 64));
  CU(cuMemFree(inner));
}

void* Enter(void*) {
  UseCuda();
  int plan = 0;
  try {
    if (setjmp(back) != 0) return nullptr;  // NOLINT(cert-err52-cpp): the subject of the test.
    if (call == "plan") cufftCreate(&plan);
    if (call == "memory" && cuMemAlloc(&memory, 64) == CUDA_SUCCESS) CU(cuMemFree(memory));
  } catch (int) {
    dprintf(1, "caught\n");
  }
  return nullptr;
}

}  // namespace

int main(int count, char** arguments) {
  REQUIRE(count == 4);
  call = arguments[1];
  const std::string_view way = arguments[2];
  UseCuda();
  inside_next_call = Stay;
  if (way == "longjmp") inside_next_call = [] { std::longjmp(back, 1); };  // NOLINT(cert-err52-cpp)
  if (way == "throw") inside_next_call = [] { throw 1; };
  if (way == "end-thread") {
    inside_next_call = [] { pthread_exit(nullptr); };
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, Enter, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
  } else {
    cudaledger_begin_keeping("only until the call is left");
    Enter(nullptr);
    cudaledger_end_keeping();
  }
  const int depth = atoi(arguments[3]);
  if (depth == -2) _exit(0);
  if (depth >= 0) LeakBelow(depth);
}

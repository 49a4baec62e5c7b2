// A C++ plugin whose destructors call CUDA while an exception, pthread_exit or a cancellation unwinds.
#include "tests/programs/program.h"

namespace {

class Buffer {
 public:
  Buffer() {
    UseCuda();
    CU(cuMemAlloc(&memory_, 64));
  }
  ~Buffer() {
    CU(cuMemFree(memory_));
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    dprintf(1, "destructor\n");
  }

 private:
  CUdeviceptr memory_ = 0;
};

void OnThread(void* (*work)(void*)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, nullptr, work, nullptr) == 0);
  pthread_join(thread, nullptr);
}

}  // namespace

extern "C" void Throw() {
  try {
    const Buffer buffer;
    throw 42;
  } catch (int value) {
    dprintf(1, "caught %d\n", value);
  }
}

extern "C" void ExitThread() {
  OnThread([](void*) -> void* {
    const Buffer buffer;
    pthread_exit(nullptr);
  });
}

// The cancellation is pending during the CUDA calls, none of which may act on it.
extern "C" void Cancel() {
  OnThread([](void*) -> void* {
    pthread_cancel(pthread_self());
    const Buffer buffer;
    pthread_testcancel();
    abort();
  });
}

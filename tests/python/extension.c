// A user's native code, which Python calls through ctypes.
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

int cuCtxSetCurrent(void* context);
int cuMemAlloc_v2(unsigned long long* pointer, size_t size);
int cuMemFree_v2(unsigned long long pointer);

static unsigned long long pointer;

int TakeScratch(void) { return cuMemAlloc_v2(&pointer, 4096) != 0; }

int Nested(int depth) { return depth == 0 ? TakeScratch() : Nested(depth - 1); }

static void* Worker(void* context) {
  cuCtxSetCurrent(context);
  TakeScratch();
  return NULL;
}

int InOwnThread(void* context) {
  pthread_t thread;
  return pthread_create(&thread, NULL, Worker, context) || pthread_join(thread, NULL);
}

static void Late(void) { TakeScratch(); }
int AfterPython(void) { return atexit(Late); }

// Still running when the interpreter frees its thread's state.
void Churn(void* context, volatile int* started) {
  cuCtxSetCurrent(context);
  for (unsigned long long own = 0;; *started = 1) {
    if (cuMemAlloc_v2(&own, 1) == 0) cuMemFree_v2(own);
  }
}

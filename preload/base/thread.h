// Starts a thread of the preload's own.
#pragma once

#include <pthread.h>
#include <sched.h>

namespace cudaledger::preload {

// Returns an errno value, or 0. The thread has the caller's signal mask.
inline int StartThread(pthread_t& thread, void* (*run)(void*), void* argument) {
  constexpr size_t kOwnStack = 1 << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // The program's thread-local data is taken from the stack, and always fits in the default size.
  size_t size = 0;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_setstacksize(&attributes, size + kOwnStack);
  if (const int policy = sched_getscheduler(0); policy == SCHED_FIFO || policy == SCHED_RR) {
    const sched_param ordinary{};
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
    pthread_attr_setschedparam(&attributes, &ordinary);
  }
  const int error = pthread_create(&thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

}  // namespace cudaledger::preload

// Leaks 1000 bytes from a stack that is small, swapped, very deep or lacks unwind data.
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/programs/program.h"

enum { kStackSize = 64 * 1024 };

void CallWithoutUnwindData(void (*work)(void));

static NOINLINE void Work(void) {
  UseCuda();
  for (int i = 0; i < 3; ++i) MakeAndRelease();
  Leak(1000);
}

// Half of the stack is in use already.
static void* WorkOnThread(void* then_exit) {
  volatile char used[kStackSize / 2];
  used[0] = 0;
  Work();
  if (then_exit != NULL) exit(used[0]);
  return NULL;
}

static void Small(const char* then_exit) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // Where pages are larger, so is the least stack.
  if (pthread_attr_setstacksize(&attributes, kStackSize) != 0)
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, WorkOnThread, *then_exit != '\0' ? &thread : NULL) == 0);
  pthread_join(thread, NULL);
}

// The stack lies between guard pages, and is gone afterwards.
static void RunSwapped(void (*work)(void)) {
  char* pages = mmap(NULL, 3 * kStackSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(pages + kStackSize, kStackSize, PROT_READ | PROT_WRITE) == 0);
  ucontext_t outer;
  ucontext_t inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = pages + kStackSize, .ss_size = kStackSize};
  inner.uc_link = &outer;
  makecontext(&inner, work, 0);
  REQUIRE(swapcontext(&outer, &inner) == 0);
  munmap(pages, 3 * kStackSize);
}

static void Swapped(const char*) {
  RunSwapped(Work);
  for (int i = 0; i < 100; ++i) RunSwapped(MakeAndRelease);
}

static void Deep(const char*) { Descend(0, 10000, Work); }
static void NoUnwindData(const char*) { CallWithoutUnwindData(Work); }

int main(int, char** arguments) {
  static const struct Step kSteps[] = {
      {"small", Small}, {"swapped", Swapped}, {"deep", Deep}, {"no-unwind-data", NoUnwindData}, {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

// Makes and releases events on three threads while a fourth waits for the disk inside cudaledger.
#include <dlfcn.h>

#include "tests/programs/plugins/stalled_disk.h"
#include "tests/programs/program.h"

enum { kThreads = 3, kEvents = 20000 };

static enum DiskState* disk;

static enum DiskState Disk(void) { return __atomic_load_n(disk, __ATOMIC_SEQ_CST); }
static void SetDisk(enum DiskState state) { __atomic_store_n(disk, state, __ATOMIC_SEQ_CST); }

static NOINLINE CUevent MakeEvent(void) {
  CUevent event = NULL;
  CU(cuEventCreate(&event, 0));
  return event;
}

static void* FillLedger(void*) {
  UseCuda();
  while (Disk() != kWorking) MakeEvent();
  return NULL;
}

static NOINLINE void LeakAtOneLine(void) {
  Leak(1000);
  KEEP_FRAME();
}

// Its stacks are new, and it holds more than a thread has spare slots for, so it needs the tables' locks.
static void* Work(void*) {
  UseCuda();
  CUevent* events = calloc(kEvents, sizeof(CUevent));
  for (int i = 0; i < kEvents; ++i) events[i] = MakeEvent();
  for (int i = 0; i < kEvents; ++i) CU(cuEventDestroy(events[i]));
  free(events);
  return NULL;
}

static pthread_t filler;

static void Start(const char*) {
  disk = dlsym(RTLD_DEFAULT, "disk_state");
  REQUIRE(disk != NULL);
  UseCuda();
}

static void Stall(const char*) {
  SetDisk(kAboutToStall);
  REQUIRE(pthread_create(&filler, NULL, FillLedger, NULL) == 0);
  while (Disk() != kStalled) usleep(1000);
}

static void StallFirstCall(const char*) {
  disk = dlsym(RTLD_DEFAULT, "disk_state");
  Stall("");
}

// Returns only if these threads get by without the stalled one.
static void WorkOnThreads(const char*) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) REQUIRE(pthread_create(&threads[i], NULL, Work, NULL) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

static void LeakOnce(const char*) { LeakAtOneLine(); }

static void Resume(const char*) {
  SetDisk(kWorking);
  pthread_join(filler, NULL);
}

int main(int, char** arguments) {
  static const struct Step kSteps[] = {{"start", Start},
                                       {"stall", Stall},
                                       {"stall-first-call", StallFirstCall},
                                       {"work", WorkOnThreads},
                                       {"leak", LeakOnce},
                                       {"resume", Resume},
                                       {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

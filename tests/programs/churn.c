// Four threads make and release one kind each until they are killed, and keep count in a mapped file.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

#include "tests/programs/program.h"

enum { kDevice, kManaged, kPinned, kEvent, kKinds };
enum { kMostHeld = 100000 };

// What a thread holds is within these bounds at every instruction. They differ only during a call.
struct Bounds {
  volatile int64_t least;
  volatile int64_t most;
};

static struct Bounds* bounds;
static unsigned seed;
static _Thread_local int kind;
static _Thread_local uintptr_t* held;

static void Make(void) {
  void* place = &held[bounds[kind].most++];
  if (kind == kDevice) CU(cuMemAlloc(place, 100));
  if (kind == kManaged) CU(cuMemAllocManaged(place, 200, CU_MEM_ATTACH_GLOBAL));
  if (kind == kPinned) CU(cuMemHostAlloc(place, 300, 0));
  if (kind == kEvent) CU(cuEventCreate(place, 0));
  ++bounds[kind].least;
}

static void Release(int64_t index) {
  const uintptr_t handle = held[index];
  held[index] = held[--bounds[kind].least];
  if (kind == kDevice || kind == kManaged) CU(cuMemFree(handle));
  if (kind == kPinned) CU(cuMemFreeHost((void*)handle));
  if (kind == kEvent) CU(cuEventDestroy((CUevent)handle));
  --bounds[kind].most;
}

// Makes a little more than it releases, so that the ledger grows while slots are reused.
static void* Churn(void* number) {
  kind = (int)(intptr_t)number;
  held = calloc(kMostHeld, sizeof *held);
  unsigned state = seed * kKinds + kind;
  UseCuda();
  for (;;) {
    const int64_t count = bounds[kind].least;
    if (count == 0 || (count < kMostHeld && rand_r(&state) % 100 < 55)) {
      Descend(rand_r(&state), 4, Make);
    } else {
      Release(rand_r(&state) % count);
    }
  }
  return NULL;
}

// The arguments are the file, which must hold 64 zero bytes, and a seed.
int main(int count, char** arguments) {
  REQUIRE(count == 3);
  bounds =
      mmap(NULL, kKinds * sizeof *bounds, PROT_READ | PROT_WRITE, MAP_SHARED, open(arguments[1], O_RDWR), 0);
  REQUIRE(bounds != MAP_FAILED);
  seed = atoi(arguments[2]);
  dprintf(1, "starting\n");
  UseCuda();
  dprintf(1, "started\n");
  pthread_t thread;
  for (intptr_t i = 0; i < kKinds; ++i) REQUIRE(pthread_create(&thread, NULL, Churn, (void*)i) == 0);
  // Ends with the test, which holds the other end.
  _exit(getchar() == EOF ? 0 : 1);
}

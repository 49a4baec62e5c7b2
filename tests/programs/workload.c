// An ordinary CUDA program of any size, which can also disturb its own surroundings between calls.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "tests/programs/program.h"

enum { kThreads = 64, kKeptByEachThread = 8 };

static void Start(const char*) { UseCuda(); }
static void LeakBytes(const char* bytes) { Leak(atol(bytes)); }

static void Pairs(const char* count) {
  for (long left = atol(count); left > 0; --left) MakeAndRelease();
}

static void KeepEvent(void) {
  CUevent event = NULL;
  CU(cuEventCreate(&event, 0));
}

static void Hold(const char* count) {
  for (long left = atol(count); left > 0; --left) KeepEvent();
}

static void Stacks(const char* count) {
  for (long path = atol(count); path > 0; --path) Descend(path, 20, MakeAndRelease);
}

static void* Churn(void* rounds) {
  static CUdeviceptr passed_on;
  UseCuda();
  for (long round = 0; round < *(const long*)rounds; ++round) {
    Descend(round, 6, MakeAndRelease);
    CUdeviceptr memory = 0;
    CU(cuMemAlloc(&memory, 256));
    CU(cuMemFree(__atomic_exchange_n(&passed_on, memory, __ATOMIC_ACQ_REL)));
    if (round % 64 != 0) continue;
    REQUIRE(cuMemAlloc(&memory, 1UL << 39) == CUDA_ERROR_OUT_OF_MEMORY);
    CUcontext context = NULL;
    CU(cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuDevicePrimaryCtxRelease(0));
  }
  for (int kept = 0; kept < kKeptByEachThread; ++kept) KeepEvent();
  return NULL;
}

// Leaves 512 events and one buffer.
static void Threads(const char* count) {
  long rounds = atol(count);
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) REQUIRE(pthread_create(&threads[i], NULL, Churn, &rounds) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

enum { kHandedOver = 1000 };
static CUdeviceptr handed_over[kHandedOver];

static void* Produce(void*) {
  UseCuda();
  for (int i = 0; i < kHandedOver; ++i) CU(cuMemAlloc(&handed_over[i], 100));
  return NULL;
}

// Of the buffers that another thread made, leaves the last `count`.
static void Consume(const char* count) {
  pthread_t producer;
  REQUIRE(pthread_create(&producer, NULL, Produce, NULL) == 0 && pthread_join(producer, NULL) == 0);
  for (int i = 0; i < kHandedOver - atoi(count); ++i) CU(cuMemFree(handed_over[i]));
}

// Makes each kind of first call with an error pending in errno and in dlerror.
static void PendingErrors(const char*) {
  CUcontext context = NULL;
  CUdeviceptr memory = 0;
  for (int call = 0; call < 6; ++call) {
    REQUIRE(dlopen("/nowhere/libmissing.so", RTLD_NOW) == NULL);
    errno = EDOM;
    if (call == 0) CU(cuInit(0));
    if (call == 1) CU(cuDevicePrimaryCtxRetain(&context, 0));
    if (call == 2) CU(cuCtxSetCurrent(context));
    if (call == 3) CU(cuMemAlloc(&memory, 256));
    if (call == 4) CU(cuMemFree(memory));
    if (call == 5) REQUIRE(cuMemFree(memory) != CUDA_SUCCESS);
    REQUIRE(errno == EDOM);
    dprintf(1, "%s\n", dlerror());
    REQUIRE(dlerror() == NULL);
  }
}

// As ulimit -v, with this many KiB to spare.
static void LimitMemory(const char* spare) {
  unsigned long pages = 0;
  FILE* sizes = fopen("/proc/self/statm", "r");
  REQUIRE(sizes != NULL && fscanf(sizes, "%lu", &pages) == 1 && fclose(sizes) == 0);
  const rlim_t bytes = pages * getpagesize() + atol(spare) * 1024;
  REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
}

// Holds `count` events for a moment in which no descriptor can be opened.
static void HoldWithoutDescriptors(const char* count) {
  struct rlimit limit;
  REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
  CUevent* events = calloc(atol(count), sizeof(CUevent));
  for (long i = 0; i < atol(count); ++i) CU(cuEventCreate(&events[i], 0));
  for (long i = 0; i < atol(count); ++i) CU(cuEventDestroy(events[i]));
  free(events);
  REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

// The child, whose ID is printed, lives until the named pipe `name` has been opened and closed.
static void ForkWaiter(const char* name) {
  const pid_t child = fork();
  if (child != 0) return (void)dprintf(1, "child %d\n", child);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  char byte;
  _exit(read(open(name, O_RDONLY), &byte, 1) != 0);
}

static void Shell(const char* command) { REQUIRE(system(command) == 0); }
static void Kill(const char*) { raise(SIGKILL); }
static void Exit(const char* status) { exit(atoi(status)); }

int main(int, char** arguments) {
  static const struct Step kSteps[] = {{"start", Start},
                                       {"leak", LeakBytes},
                                       {"pairs", Pairs},
                                       {"hold", Hold},
                                       {"stacks", Stacks},
                                       {"threads", Threads},
                                       {"consume", Consume},
                                       {"pending-errors", PendingErrors},
                                       {"limit-memory", LimitMemory},
                                       {"hold-without-descriptors", HoldWithoutDescriptors},
                                       {"fork-waiter", ForkWaiter},
                                       {"shell", Shell},
                                       {"kill", Kill},
                                       {"exit", Exit},
                                       {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

// A program that uses the C API, one step for each argument.
#include <cudaledger/cudaledger.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

static CUdeviceptr latest;
static cudaledger_moment moment;

static void Start(const char*) {
  cudaledger_begin_keeping("the context");
  UseCuda();
  cudaledger_end_keeping();
}

static NOINLINE void Alloc(const char* bytes) { CU(cuMemAlloc(&latest, atol(bytes))); }
static NOINLINE void Other(const char* bytes) { CU(cuMemAlloc(&latest, atol(bytes) + 0 * getpid())); }
static void Free(const char*) { CU(cuMemFree(latest)); }
static void FreeInner(const char*) { REQUIRE(cuMemFree(latest + 1) != CUDA_SUCCESS); }
static void TooMuch(const char*) { REQUIRE(cuMemAlloc(&(CUdeviceptr){0}, 1UL << 46) != CUDA_SUCCESS); }
static void Name(const char* name) { REQUIRE(cudaledger_name(latest, name) == cudaledger_active()); }
static void Keep(const char* reason) { REQUIRE(cudaledger_keep(latest, reason) == cudaledger_active()); }
static void Begin(const char* reason) { cudaledger_begin_keeping(reason); }
static void End(const char*) { cudaledger_end_keeping(); }
static void Mark(const char* name) { moment = cudaledger_checkpoint(name); }

static void Reset(const char*) {
  CU(cuDevicePrimaryCtxReset(0));
  cudaledger_begin_keeping(NULL);
  CU(cuDevicePrimaryCtxRetain(&(CUcontext){NULL}, 0));
  cudaledger_end_keeping();
}

static void Ask(const char* room) {
  static char text[4096];
  errno = EDOM;
  const cudaledger_alive alive = cudaledger_alive_since(moment, text, *room != '\0' ? (size_t)atol(room) : sizeof text);
  REQUIRE(errno == EDOM && wait(NULL) < 0);
  dprintf(2, "alive %" PRIu64 " %" PRIu64 " %" PRIu64 "\n%s<end>\n", alive.handles, alive.bytes, alive.known, text);
}

// Blocks of 100 bytes, from the start of the latest buffer.
static void Blocks(const char* count) {
  for (long block = 0; block < atol(count); ++block) cudaledger_pool_alloc(latest + 128 * block, 100);
}
static void Unblock(const char* block) { REQUIRE(cudaledger_pool_free(latest + 128 * atol(block)) == cudaledger_active()); }
static void Clear(const char* count) { cudaledger_pool_clear(latest, 128 * atol(count)); }

static void Nonsense(const char*) {
  REQUIRE(!cudaledger_name(NULL, "x") && !cudaledger_keep(-1, NULL) && !cudaledger_pool_free(12345));
  REQUIRE(!cudaledger_name_kind("no_such_kind", latest, "x") && !cudaledger_name_kind("event", latest, "x"));
  cudaledger_pool_alloc(NULL, 5);
  cudaledger_end_keeping();
  cudaledger_checkpoint(NULL);
  REQUIRE(cudaledger_alive_since(UINT64_MAX, NULL, 100).handles == 0);
}

static void* ServeRequests(void* count) {
  UseCuda();
  for (long request = atol(count); request >= 0; --request) {
    char name[40];
    snprintf(name, sizeof name, "request %ld", request);
    CUevent event = NULL;
    CU(cuEventCreate(&event, 0));
    // The last takes over a slot that had a label, and is left without one.
    if (request == 0) break;
    cudaledger_checkpoint(name);
    cudaledger_name(event, name);
    cudaledger_keep(event, name);
    CU(cuEventDestroy(event));
  }
  return NULL;
}

static void Requests(const char* count) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) REQUIRE(pthread_create(&threads[i], NULL, ServeRequests, (void*)count) == 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

// A buffer every 20 ms.
static void Grow(const char* count) {
  for (long left = atol(count); left > 0; --left) {
    Leak(1 << 20);
    usleep(20000);
  }
}
static void Sleep(const char* milliseconds) { usleep(1000 * atoi(milliseconds)); }

// One event from each of many stacks.
static void LeakEvent(void) { CU(cuEventCreate(&(CUevent){NULL}, 0)); }
static void Stacks(const char* count) {
  for (long path = atol(count); path > 0; --path) Descend(path, 14, LeakEvent);
}

int main(int, char** arguments) {
  static const struct Step kSteps[] = {
      {"start", Start}, {"alloc", Alloc},   {"other", Other},     {"free", Free},   {"free-inner", FreeInner},
      {"name", Name},   {"keep", Keep},     {"begin", Begin},     {"end", End},     {"too-much", TooMuch},
      {"mark", Mark},   {"ask", Ask},       {"reset", Reset},     {"clear", Clear}, {"nonsense", Nonsense},
      {"grow", Grow},   {"sleep", Sleep},   {"stacks", Stacks},   {"blocks", Blocks},
      {"unblock", Unblock}, {"requests", Requests}, {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

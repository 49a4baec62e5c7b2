// Uses the host heap in many ways, one step for each argument. Each step keeps the MiB that it is given.
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

static void* volatile sink;
static unsigned long random_state = 1;

static size_t Bytes(const char* mib) { return (size_t)atol(mib) << 20; }
static size_t Below(size_t limit) { return ((random_state = random_state * 6364136223846793005 + 1) >> 33) % limit; }
static void Start(const char*) { UseCuda(); }
static void Kill(const char*) { raise(SIGKILL); }

// Each kept block follows one that is freed at once.
#define KEEPER(Name, size, call)                        \
  static NOINLINE void Name(const char* mib) {          \
    for (size_t kept = 0; kept < Bytes(mib);) {         \
      const size_t bytes = size;                        \
      free(sink = malloc(bytes / 4));                   \
      REQUIRE((sink = call) != NULL);                   \
      kept += bytes;                                    \
    }                                                   \
  }
static inline __attribute__((always_inline)) void* Aligned(size_t bytes) {
  void* block = NULL;
  return posix_memalign(&block, 256, bytes) == 0 ? block : NULL;
}
KEEPER(Small, 48, malloc(bytes))
KEEPER(Large, 300000, malloc(bytes))
KEEPER(Mixed, (size_t)1 << Below(21), malloc(bytes))
KEEPER(Calloc, 1000, calloc(10, bytes / 10))
KEEPER(Realloc, 1000, realloc(malloc(bytes / 2), bytes))
KEEPER(ReallocArray, 1000, reallocarray(NULL, 10, bytes / 10))
KEEPER(PosixMemalign, 1000, Aligned(bytes))
KEEPER(AlignedAlloc, 1024, aligned_alloc(64, bytes))
KEEPER(Memalign, 1000, memalign(64, bytes))
KEEPER(Valloc, 4096, valloc(bytes))

static NOINLINE void FailedRealloc(const char* mib) {
  void* block = malloc(Bytes(mib));
  errno = 0;
  REQUIRE(realloc(block, (size_t)1 << 60) == NULL && errno == ENOMEM);
}

static NOINLINE void Mappings(const char* mib) {
  const size_t bytes = Bytes(mib);
  const int usable = PROT_READ | PROT_WRITE, anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  char* start = mmap(NULL, 4 * bytes, usable, anonymous, -1, 0);
  REQUIRE(munmap(start + bytes / 4, 2 * bytes) == 0 && munmap(start + 1, bytes) != 0);
  REQUIRE(mmap(start + 3 * bytes, bytes, PROT_NONE, anonymous | MAP_FIXED, -1, 0) != MAP_FAILED);
  start = mremap(mmap(NULL, bytes, usable, anonymous, -1, 0), bytes, 2 * bytes, MREMAP_MAYMOVE);
  REQUIRE(munmap(start, 2 * bytes) == 0);
  REQUIRE(mmap(NULL, bytes, usable, anonymous | MAP_NORESERVE, -1, 0) != MAP_FAILED);
}

static void Plugin(const char* call) {
  char file[100];
  char function[100];
  REQUIRE(sscanf(call, "%99[^:]:%99s", file, function) == 2);
  void* plugin = dlopen(file, RTLD_NOW);
  REQUIRE(plugin != NULL);
  ((void (*)(void))dlsym(plugin, function))();
  dlclose(plugin);
}

// Three shapes for six seconds: one grows, one is replaced at random, and one is freed at once.
static NOINLINE void* Touched(size_t bytes) { return memset(malloc(bytes), 1, bytes); }
static NOINLINE void Shapes(const char* grows) {
  static void* cache[4000];
  for (int frame = 0; frame < 300; ++frame) {
    for (int i = 0; i < (frame == 0 ? 20000 : 20); ++i) {
      const size_t entry = Below(4000);
      free(cache[entry]);
      cache[entry] = Touched(20000);
    }
    free(sink = malloc(2 << 20));
    if (*grows != '\0') memset(sink = malloc(200000), 1, 200000);
    usleep(20000);
  }
}

// Fills the heap with blocks, and frees most. Each hole lies between two that stay, and is too small for later ones.
static void Fragments(const char*) {
  for (int frame = 0; frame < 300; ++frame) {
    void* blocks[16];
    for (int i = 0; i < 16; ++i) blocks[i] = Touched(20000 + 64 * frame);
    for (int i = 0; i < 16; ++i) REQUIRE(realloc(blocks[i], 16) != NULL);
    usleep(20000);
  }
}

// As a vector grows.
static NOINLINE void Doubles(void) {
  static char* buffer;
  static size_t used, room;
  if (used + 200000 > room) {
    char* larger = malloc(room = 2 * room + 200000 * (room == 0));
    if (used != 0) memcpy(larger, buffer, used);
    free(buffer);
    buffer = larger;
  }
  memset(buffer + used, 1, 200000);
  used += 200000;
}

static char* shared_log;
static NOINLINE void AppendHere(size_t size) { memset(shared_log = realloc(shared_log, size), 1, 1); }
static NOINLINE void AppendThere(size_t size) { memset(shared_log = realloc(shared_log, size), 2, 2); }

static void Buffers(const char* which) {
  for (size_t frame = 1; frame <= 300; ++frame) {
    *which == 'd' ? Doubles() : (Below(2) != 0 ? AppendHere : AppendThere)(frame * 200000);
    usleep(20000);
  }
}

static void Events(const char* count) {
  for (long made = 0; made < atol(count); ++made) {
    CU(cuEventCreate(&(CUevent){NULL}, 0));
    if (made % (atol(count) / 250) == 0) usleep(20000);
  }
}

static pthread_key_t key;
static void AtThreadExit(void*) {
  free(sink = malloc(2 << 20));
  pthread_setspecific(key, &key);
}
static void* Busy(void*) {
  pthread_attr_t attributes;
  REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0 && pthread_attr_destroy(&attributes) == 0);
  pthread_setspecific(key, &key);
  for (int i = 0; i < 200; ++i) {
    void* volatile block = malloc(100000);
    free(block);
    munmap(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
  }
  return NULL;
}

// Threads come and go, and allocate as they end, while this one forks children that allocate.
static void Forks(const char* count) {
  REQUIRE(pthread_key_create(&key, AtThreadExit) == 0);
  for (long left = atol(count); left > 0; --left) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) REQUIRE(pthread_create(&threads[i], NULL, Busy, NULL) == 0);
    const pid_t child = fork();
    if (child == 0) _exit(Busy(NULL) != NULL);
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  }
}

// The remaining steps run in a child.
static void InChild(const char*) {
  const pid_t child = fork();
  int status = -1;
  if (child != 0) _exit(waitpid(child, &status, 0) == child && status == 0 ? 0 : 1);
}

int main(int, char** arguments) {
  static const struct Step kSteps[] = {
      {"start", Start}, {"kill", Kill}, {"Small", Small}, {"Large", Large}, {"Mixed", Mixed}, {"Calloc", Calloc},
      {"Realloc", Realloc}, {"ReallocArray", ReallocArray}, {"PosixMemalign", PosixMemalign},
      {"AlignedAlloc", AlignedAlloc}, {"Memalign", Memalign}, {"Valloc", Valloc}, {"FailedRealloc", FailedRealloc},
      {"Mappings", Mappings}, {"plugin", Plugin}, {"shapes", Shapes}, {"fragments", Fragments},
      {"events", Events}, {"buffers", Buffers}, {"forks", Forks}, {"in-child", InChild}, {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

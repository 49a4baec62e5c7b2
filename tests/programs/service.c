// Does to its descriptors, folder and children what services do, between CUDA calls.
#include <fcntl.h>
#include <link.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

enum { kWorkers = 3 };

static void Start(const char*) { UseCuda(); }

// Leaks 1000 bytes, with enough new stacks that the ledger has to grow.
static void Work(const char*) {
  for (int path = 0; path < 4096; ++path) Descend(path, 12, MakeAndRelease);
  Leak(1000);
}

static void CloseFrom(const char* first) {
  for (int fd = atoi(first); fd < 1024; ++fd) close(fd);
}

// The file stays open, so that a stray read, write or close would show.
static void OpenFile(const char* name) {
  const int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
  REQUIRE(dprintf(fd, "%s has descriptor %d\n", name, fd) > 0 && lseek(fd, 0, SEEK_SET) == 0);
}

// Pipes are left out, since libunwind keeps one open.
static void ListDescriptors(const char*) {
  for (int fd = 3; fd < 1024; ++fd) {
    if (lseek(fd, 0, SEEK_CUR) >= 0) dprintf(1, "%d is at %ld\n", fd, (long)lseek(fd, 0, SEEK_CUR));
  }
}

static void ListSignals(const char*) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < SIGRTMIN; ++number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    dprintf(1, "%d%d ", action.sa_handler == SIG_DFL, sigismember(&blocked, number));
  }
}

static void ChangeFolder(const char* path) { REQUIRE(chdir(path) == 0); }
static void Daemonise(const char*) { REQUIRE(daemon(0, 1) == 0); }
static void Kill(const char*) { raise(SIGKILL); }

static void SayChildEnded(int) { REQUIRE(write(1, "SIGCHLD\n", 8) == 8); }
static void WatchChildren(const char* how) { signal(SIGCHLD, *how != '\0' ? SIG_IGN : SayChildEnded); }

static int StatusOf(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

static NOINLINE void Vfork(const char* program) {
  const pid_t child = vfork();
  if (child == 0) {
    execl(program, program, NULL);
    _exit(127);
  }
  dprintf(1, "%d ", StatusOf(child));
}

static int stopping;
static pthread_t workers[kWorkers];

static void* Allocate(void*) {
  UseCuda();
  for (unsigned long path = 0; !__atomic_load_n(&stopping, __ATOMIC_RELAXED); ++path)
    Descend(path, 12, MakeAndRelease);
  return NULL;
}

static void SpawnWhileAllocating(const char*) {
  for (int i = 0; i < kWorkers; ++i) REQUIRE(pthread_create(&workers[i], NULL, Allocate, NULL) == 0);
  for (int round = 0; round < 30; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      CUevent event = NULL;
      const int result = cuEventCreate(&event, 0);
      if (round % 3 == 0) execlp("true", "true", NULL);
      (round % 3 == 1 ? exit : _exit)(result);
    }
    dprintf(1, "%d ", StatusOf(child));
    Vfork(round % 2 == 0 ? "/bin/true" : "/nowhere");
  }
  __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < kWorkers; ++i) pthread_join(workers[i], NULL);
}

static sem_t inside_loader;

static int StayInside(struct dl_phdr_info*, size_t, void*) {
  sem_post(&inside_loader);
  while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) usleep(1000);
  return 1;
}

static void* WalkObjects(void*) {
  dl_iterate_phdr(StayInside, NULL);
  return NULL;
}

// The child, whose loader is locked for good, goes on with the steps. The parent ends as the child does.
static void ForkInsideLoader(const char*) {
  pthread_t walker;
  sem_init(&inside_loader, 0, 0);
  REQUIRE(pthread_create(&walker, NULL, WalkObjects, NULL) == 0);
  sem_wait(&inside_loader);
  const pid_t child = fork();
  if (child == 0) return;
  __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
  pthread_join(walker, NULL);
  exit(StatusOf(child) != 0);
}

static void* ObjectToDelay(void*) {
  usleep(200000);
  _exit(9);
}

// A forked worker leaks and ends at once, perhaps with a thread that would notice if it did not.
static void ForkWorker(const char* threads) {
  const pid_t child = fork();
  if (child != 0) return (void)dprintf(1, "%d ", StatusOf(child));
  UseCuda();
  Work("");
  pthread_t thread;
  if (*threads != '\0') REQUIRE(pthread_create(&thread, NULL, ObjectToDelay, NULL) == 0);
  _exit(0);
}

int main(int, char** arguments) {
  static const struct Step kSteps[] = {{"start", Start},
                                       {"work", Work},
                                       {"close-from", CloseFrom},
                                       {"open", OpenFile},
                                       {"descriptors", ListDescriptors},
                                       {"signals", ListSignals},
                                       {"chdir", ChangeFolder},
                                       {"daemon", Daemonise},
                                       {"kill", Kill},
                                       {"watch-children", WatchChildren},
                                       {"vfork", Vfork},
                                       {"fork-worker", ForkWorker},
                                       {"spawn-while-allocating", SpawnWhileAllocating},
                                       {"fork-inside-loader", ForkInsideLoader},
                                       {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

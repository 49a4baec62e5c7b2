// Gives the sampler something to see, and does what its threads could disturb.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/programs/program.h"

enum { kMebibyte = 1 << 20, kCloseRange = 436 };

// More than a small stack would have room for.
static _Thread_local volatile char large_thread_data[3 * kMebibyte];
static int pipe_ends[2];

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
#define FOR_MILLISECONDS(text) for (const double end = Now() + atoi(text) / 1e3; Now() < end;)

static void Start(const char*) {
  large_thread_data[0] = 1;
  UseCuda();
}
static void Reset(const char*) { CU(cuDevicePrimaryCtxReset(0)); }
static void Sleep(const char* milliseconds) { REQUIRE(usleep(1000 * atoi(milliseconds)) == 0); }
static void WaitForLine(const char*) { REQUIRE(getchar() == '\n'); }
static void LeakMebibytes(const char* size) { Leak((size_t)atoi(size) * kMebibyte); }

static void LeakForever(const char*) {
  for (;; usleep(500)) Leak(256);
}

static void Spike(const char* size) {
  CUdeviceptr memory = 0;
  CU(cuMemAlloc(&memory, (size_t)atoi(size) * kMebibyte));
  CU(cuMemFree(memory));
}

static void MapTwice(const char* size) {
  const size_t bytes = (size_t)atoi(size) * kMebibyte;
  const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr range = 0;
  CU(cuMemCreate(&memory, bytes, &properties, 0));
  CU(cuMemAddressReserve(&range, 2 * bytes, 0, 0, 0));
  CU(cuMemMap(range, bytes, 0, memory, 0));
  CU(cuMemMap(range + bytes, bytes, 0, memory, 0));
}

static CUmemoryPool UsePools(size_t bytes) {
  const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemoryPool pool = NULL;
  CUdeviceptr memory = 0;
  CU(cuMemPoolCreate(&pool, &properties));
  CU(cuMemAllocFromPoolAsync(&memory, bytes, pool, NULL));
  CU(cuMemFreeAsync(memory, NULL));
  CU(cuMemAllocAsync(&memory, bytes, NULL));
  CU(cuMemFreeAsync(memory, NULL));
  return pool;
}
static void FillPools(const char* size) { UsePools((size_t)atoi(size) * kMebibyte); }

// Also ends the context, and requires that nothing brings it back.
static void ChurnPoolsAndContexts(const char* milliseconds) {
  FOR_MILLISECONDS(milliseconds) {
    CUcontext context = NULL;
    unsigned flags = 0;
    int active = 0;
    for (int round = 0; round < 50; ++round) CU(cuMemPoolDestroy(UsePools(1)));
    CU(cuDevicePrimaryCtxRelease(0));
    usleep(1000);
    CU(cuDevicePrimaryCtxGetState(0, &flags, &active));
    REQUIRE(!active);
    CU(cuDevicePrimaryCtxRetain(&context, 0));
  }
}

static void TouchHostMemory(const char* size) {
  static char* volatile block;
  block = malloc((size_t)atoi(size) * kMebibyte);
  memset(block, 1, (size_t)atoi(size) * kMebibyte);
}

static void OpenFiles(const char* count) {
  for (int left = atoi(count); left > 0; --left) REQUIRE(open("/dev/null", O_RDONLY) >= 0);
}

static void CountOnLowestNumber(const char* milliseconds) {
  const int lowest = dup(1);
  FOR_MILLISECONDS(milliseconds) REQUIRE(close(lowest) == 0 && dup(1) == lowest);
}

// A stray read, seek or close of any of them would show.
static void ReplaceAllDescriptors(const char* milliseconds) {
  const int file = open("file", O_RDWR | O_CREAT | O_TRUNC, 0644);
  REQUIRE(write(file, "text", 4) == 4 && lseek(file, 1, SEEK_SET) == 1);
  for (int fd = 3; fd < 1020; ++fd) REQUIRE(dup2(file, fd) == fd);
  Sleep(milliseconds);
  for (int fd = 3; fd < 1020; ++fd) REQUIRE(lseek(fd, 0, SEEK_CUR) == 1 && close(fd) == 0);
}

static void OpenPipe(const char*) { REQUIRE(pipe2(pipe_ends, O_NONBLOCK) == 0); }
static void ExpectEndOfPipe(const char*) {
  char byte = 0;
  REQUIRE(close(pipe_ends[1]) == 0 && read(pipe_ends[0], &byte, 1) == 0);
}

// A thread that did not block one of them would take it, and most would then end the process.
static void WaitForEachSignal(const char*) {
  sigset_t all;
  sigfillset(&all);
  REQUIRE(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  for (int number = 1; number <= SIGRTMAX; ++number) {
    if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number)) continue;
    REQUIRE(kill(getpid(), number) == 0);
    usleep(500);
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0, 0}) == number);
  }
}

static void* OutliveMain(void*) {
  usleep(100000);
  printf("buffered until exit\n");
  return NULL;
}
static void EndThreads(const char*) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, OutliveMain, NULL) == 0 && pthread_detach(thread) == 0);
  pthread_exit(NULL);
}

static void ChangeRoot(const char*) { REQUIRE(chroot(".") == 0); }

static void RunInRealTime(const char*) {
  REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) == 0);
}

static void ListThreads(const char*) {
  DIR* threads = opendir("/proc/self/task");
  while (readdir(threads) != NULL) dprintf(1, ".");
  closedir(threads);
}

// Pipes are left out, since libunwind keeps one open.
static void ListFilesInChild(const char*) {
  const pid_t child = fork();
  for (int fd = 3; child == 0 && fd < 1024; ++fd) {
    if (lseek(fd, 0, SEEK_CUR) >= 0) dprintf(1, "%d ", fd);
  }
  if (child == 0) exit(0);
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// Gives up calls, as a container does.
static void Forgo(const char* what) {
  const int threads = strcmp(what, "threads") == 0;
  const unsigned first = threads ? SYS_clone : SYS_unshare;
  const unsigned second = threads ? SYS_clone3 : strcmp(what, "unshare") == 0 ? SYS_unshare : kCloseRange;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 2, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int, char** arguments) {
  static const struct Step kSteps[] = {{"start", Start},
                                       {"reset", Reset},
                                       {"sleep", Sleep},
                                       {"wait", WaitForLine},
                                       {"leak", LeakMebibytes},
                                       {"leak-forever", LeakForever},
                                       {"spike", Spike},
                                       {"map-twice", MapTwice},
                                       {"fill-pools", FillPools},
                                       {"churn", ChurnPoolsAndContexts},
                                       {"touch", TouchHostMemory},
                                       {"open", OpenFiles},
                                       {"lowest-number", CountOnLowestNumber},
                                       {"replace-descriptors", ReplaceAllDescriptors},
                                       {"pipe", OpenPipe},
                                       {"end-of-pipe", ExpectEndOfPipe},
                                       {"signals", WaitForEachSignal},
                                       {"end-threads", EndThreads},
                                       {"chroot", ChangeRoot},
                                       {"real-time", RunInRealTime},
                                       {"threads", ListThreads},
                                       {"child-files", ListFilesInChild},
                                       {"forgo", Forgo},
                                       {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

// Calls exit from a signal handler in the middle of CUDA calls; an exit handler then joins busy threads.
#include <signal.h>
#include <sys/time.h>

#include "tests/programs/program.h"

enum { kWorkers = 2 };

static int stopping;
static pthread_t workers[kWorkers];

// Every stack is new, so that most of the time goes into the preload's slow paths and under its locks.
static void* Allocate(void*) {
  static unsigned long path;
  UseCuda();
  while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
    Descend(__atomic_fetch_add(&path, 1, __ATOMIC_RELAXED), 24, MakeAndRelease);
  return NULL;
}

static void JoinWorkers(void) {
  __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < kWorkers; ++i) pthread_join(workers[i], NULL);
  MakeAndRelease();
  dprintf(1, "joined\n");
}

static void OnAlarm(int) { exit(7); }  // NOLINT(bugprone-signal-handler): the subject of the test.

int main(int count, char** arguments) {
  REQUIRE(count == 2);
  UseCuda();
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  for (int i = 0; i < kWorkers; ++i) REQUIRE(pthread_create(&workers[i], NULL, Allocate, NULL) == 0);
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  atexit(JoinWorkers);
  signal(SIGALRM, OnAlarm);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = atol(arguments[1])}, NULL);
  Allocate(NULL);
  return 0;
}

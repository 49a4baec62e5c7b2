// Forks while another thread is inside dlclose. The child prints how often its CUDA calls ask the loader.
#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

static sem_t unloading, forked;
static long questions;

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info*, size_t, void*), void* data) {
  static __typeof__(&dl_iterate_phdr) real;
  if (real == NULL) real = (__typeof__(real))dlvsym(RTLD_NEXT, "dl_iterate_phdr", "GLIBC_2.2.5");
  if (real == NULL) real = (__typeof__(real))dlvsym(RTLD_NEXT, "dl_iterate_phdr", "GLIBC_2.17");
  __atomic_add_fetch(&questions, 1, __ATOMIC_RELAXED);
  return real(visit, data);
}

void WhileUnloading(void) {
  sem_post(&unloading);
  sem_wait(&forked);
}

static void* Unload(void* plugin) { return dlclose(plugin) == 0 ? NULL : plugin; }

int main(void) {
  sem_init(&unloading, 0, 0);
  sem_init(&forked, 0, 0);
  void* plugin = dlopen("libslow_to_unload.so", RTLD_NOW);
  pthread_t thread;
  REQUIRE(plugin != NULL && pthread_create(&thread, NULL, Unload, plugin) == 0);
  sem_wait(&unloading);
  if (fork() == 0) {
    UseCuda();
    const long before = questions;
    for (int i = 0; i < 10000; ++i) MakeAndRelease();
    dprintf(1, "%ld\n", questions - before);
    _exit(0);
  }
  wait(NULL);
  sem_post(&forked);
  return pthread_join(thread, NULL);
}

// A C program that does not link CUDA. It loads plugins, calls them, and probes for symbols.
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

static void* plugin;

static void Open(const char* name, int flags) {
  plugin = dlopen(name, flags);
  REQUIRE(plugin != NULL);
}

static void Load(const char* name) { Open(name, RTLD_LAZY); }
static void LoadGlobal(const char* name) { Open(name, RTLD_LAZY | RTLD_GLOBAL); }
static void LoadDeep(const char* name) { Open(name, RTLD_LAZY | RTLD_DEEPBIND); }
static void LoadDeepNow(const char* name) { Open(name, RTLD_NOW | RTLD_DEEPBIND); }
static void Unload(const char*) { REQUIRE(dlclose(plugin) == 0); }

static void Call(const char* name) {
  void (*function)(void) = (void (*)(void))dlsym(plugin, name);
  REQUIRE(function != NULL);
  function();
}

// The two have the same size, so each takes the addresses that the other left.
static void Alternate(const char* count) {
  void* last = NULL;
  int reused = 0;
  for (int i = 0; i < atoi(count); ++i) {
    Load(i % 2 == 0 ? "libfirst_twin.so" : "libsecond_twin.so");
    reused += dlsym(plugin, "Work") == last;
    last = dlsym(plugin, "Work");
    Call("Work");
    Unload("");
  }
  REQUIRE(reused > atoi(count) / 2);
}

static void Show(const void* symbol) {
  const char* error = dlerror();
  dprintf(1, "%s, %s\n", symbol != NULL ? "found" : "missing", error != NULL ? error : "no error");
  REQUIRE(dlerror() == NULL);
}

static void Find(const char* name) {
  Show(dlsym(RTLD_DEFAULT, name));
  Show(dlsym(RTLD_NEXT, name));
  Show(dlsym(dlopen(NULL, RTLD_LAZY), name));
  if (plugin != NULL) Show(dlsym(plugin, name));
}

static void* DoNothing(void*) { return NULL; }

// Goes on in the child of a process that has had threads.
static void Fork(const char*) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, DoNothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
  int status = 0;
  if (fork() != 0) exit(wait(&status) < 0 || status != 0);
}

static void Kill(const char*) { raise(SIGKILL); }

int main(int, char** arguments) {
  static const struct Step kSteps[] = {{"load", Load},
                                       {"load-global", LoadGlobal},
                                       {"load-deep", LoadDeep},
                                       {"load-deep-now", LoadDeepNow},
                                       {"unload", Unload},
                                       {"call", Call},
                                       {"alternate", Alternate},
                                       {"find", Find},
                                       {"fork", Fork},
                                       {"kill", Kill},
                                       {NULL, NULL}};
  return RunSteps(kSteps, arguments);
}

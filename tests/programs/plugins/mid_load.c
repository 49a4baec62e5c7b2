// A dependency that calls dlclose while it is being relocated, and so before the library that needs it is.
// That is the moment that another thread's dlclose can hit by chance.
#include <dlfcn.h>
#include <stddef.h>

static void DoNothing(void) {}

__attribute__((used)) static void (*Choose(void))(void) {
  dlclose(dlopen(NULL, RTLD_LAZY));
  return DoNothing;
}

static void Chosen(void) __attribute__((ifunc("Choose")));
void (*const chosen)(void) = Chosen;

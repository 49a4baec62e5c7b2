// Reaches a library that a machine may lack, as programs do for video: through dlopen and dlsym.
#pragma once

#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

#define LOOK_UP(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

inline void* OpenOrSkip(const char* file) {
  void* library = dlopen(file, RTLD_NOW);
  if (library == nullptr) scenario::Skip(dlerror());
  return library;
}

// A simulated cuDNN 9, which like the real one looks up its own function names in a sub-library.
#include <dlfcn.h>

#include "tests/fake_cuda/prototypes.h"

namespace {

constexpr int kSubLibraryMissing = 1008;

template <typename Argument>
int CallSubLibrary(const char* name, Argument argument) {
  static void* const library = dlopen("libcudnn_graph.so.9", RTLD_LAZY);
  if (library == nullptr) return kSubLibraryMissing;
  const auto function = reinterpret_cast<int (*)(Argument)>(dlsym(library, name));
  return function != nullptr ? function(argument) : kSubLibraryMissing;
}

}  // namespace

int cudnnCreate(LibraryHandle** handle) { return CallSubLibrary("cudnnCreate", handle); }
int cudnnDestroy(LibraryHandle* handle) { return CallSubLibrary("cudnnDestroy", handle); }

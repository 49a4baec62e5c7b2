// A simulated cuDNN 9, which like the real one looks up its own function names in a sub-library.
#include <dlfcn.h>

#include "tests/fake_cuda/library_objects.h"

namespace {

constexpr int kSubLibraryMissing = 1008;

template <typename... Arguments>
int CallSubLibrary(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcudnn_graph.so.9", RTLD_LAZY);
  if (library == nullptr) return kSubLibraryMissing;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr ? function(arguments...) : kSubLibraryMissing;
}

}  // namespace

int cudnnCreate(LibraryHandle** handle) { return CallSubLibrary("cudnnCreate", handle); }
int cudnnDestroy(LibraryHandle* handle) { return CallSubLibrary("cudnnDestroy", handle); }
int cudnnCreateTensorDescriptor(void** descriptor) { return CallSubLibrary(__func__, descriptor); }
int cudnnDestroyTensorDescriptor(void* descriptor) { return CallSubLibrary(__func__, descriptor); }
int cudnnBackendCreateDescriptor(int type, void** descriptor) {
  return CallSubLibrary(__func__, type, descriptor);
}
int cudnnBackendDestroyDescriptor(void* descriptor) { return CallSubLibrary(__func__, descriptor); }

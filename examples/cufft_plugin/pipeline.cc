// A video pipeline that knows nothing of CUDA, and loads its tracker from the plugin beside it.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

#include "tracker_plugin.h"

int main(int argc, char** argv) {
  constexpr int kObjects = 12;
  const bool fixed = argc > 1 && std::string_view(argv[1]) == "--fixed";

  void* plugin = dlopen("$ORIGIN/libtracker.so", RTLD_NOW | RTLD_LOCAL);
  void* entry = plugin != nullptr ? dlsym(plugin, "TrackObject") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "Cannot load the tracker: %s\n", dlerror());
    return 1;
  }
  for (int object = 0; object < kObjects; ++object) {
    if (reinterpret_cast<decltype(&TrackObject)>(entry)(fixed)) continue;
    std::fprintf(stderr, "cuFFT could not make a plan for object %d.\n", object);
    return 1;
  }
  std::printf("Tracked %d objects.\n", kObjects);
}

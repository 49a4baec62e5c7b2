// Each allocator's own call for its statistics.
#include <algorithm>

#include "preload/heap_sampler/setup.h"

namespace cudaledger::preload::heap {
namespace {

void* ask = nullptr;

// Before glibc 2.33 the fields are 32 bits wide, and wrap around. Pages that it has given back are included.
template <class Field>
uint64_t KeptByGlibc() {
  struct Info {
    Field before[8];
    Field free_bytes;
    Field after;
  };
  return reinterpret_cast<Info (*)()>(ask)().free_bytes;
}

uint64_t KeptByJemalloc() {
  auto* control = reinterpret_cast<int (*)(const char*, void*, size_t*, void*, size_t)>(ask);
  uint64_t epoch = 1;
  control("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  const auto read = [&](const char* name) {
    size_t value = 0, size = sizeof value;
    return control(name, &value, &size, nullptr, 0) == 0 ? value : 0;
  };
  const size_t resident = read("stats.resident");
  return resident - std::min(resident, read("stats.allocated"));
}

uint64_t KeptByTcmalloc() {
  const auto read = [](const char* name) {
    size_t value = 0;
    reinterpret_cast<int (*)(const char*, size_t*)>(ask)(name, &value);
    return value;
  };
  const size_t heap = read("generic.heap_size");
  return heap -
         std::min(heap, read("generic.current_allocated_bytes") + read("tcmalloc.pageheap_unmapped_bytes"));
}

// The others imitate glibc's call, so that comes last.
constexpr struct {
  const char* symbol;
  ByteCounter* figure;
} kFigures[] = {{"mallctl", KeptByJemalloc},
                {"MallocExtension_GetNumericProperty", KeptByTcmalloc},
                {"mallinfo2", KeptByGlibc<size_t>},
                {"mallinfo", KeptByGlibc<unsigned>}};

}  // namespace

ByteCounter* FindCacheCounter(const DynamicSection& allocator) {
  for (const auto& [symbol, figure] : kFigures) {
    ask = allocator.FindFunction(symbol);
    if (ask != nullptr) return figure;
  }
  return nullptr;
}

}  // namespace cudaledger::preload::heap

// Hands out the stubs, and tells each where to jump. Libraries look up old versions that they never call.
#include "preload/sources/interpose/binding/unknown_variants.h"

#include <algorithm>
#include <atomic>

#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"
#include "preload/core/tracking_gaps.h"

extern "C"
    __attribute__((visibility("hidden"))) char cudaledger_stubs[CUDALEDGER_STUBS][CUDALEDGER_STUB_SIZE];

namespace cudaledger::preload {
namespace {

struct Target {
  std::atomic<void*> function;  // Set last.
  std::atomic<bool> called;
  Text<64> name;
};
Target targets[CUDALEDGER_STUBS];
std::atomic<size_t> target_count{0};

}  // namespace

void* WatchUnknownVariant(const char* name, void* function) {
  for (size_t number = 0; number < std::size(targets); ++number) {
    if (targets[number].function == function) return cudaledger_stubs[number];
  }
  const size_t number = target_count++;
  if (number >= std::size(targets)) {
    NoteGap(format::TrackingGap::kUnknownVariant, name);
    return function;
  }
  targets[number].name.Assign(name);
  targets[number].function = function;
  return cudaledger_stubs[number];
}

}  // namespace cudaledger::preload

// The stubs call this with the arguments saved.
extern "C" void* CudaledgerRouteStub(size_t number) {
  cudaledger::preload::Target& target = cudaledger::preload::targets[number];
  if (!target.called.exchange(true)) {
    const cudaledger::preload::ErrnoSaver keep;
    cudaledger::preload::NoteGap(cudaledger::format::TrackingGap::kUnknownVariant, target.name.view());
  }
  return target.function;
}

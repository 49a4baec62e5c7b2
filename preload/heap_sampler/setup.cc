// Finds out whose malloc the program gets. Nothing here may allocate.
#include "preload/heap_sampler/setup.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>

#include "config/settings.h"
#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"
#include "preload/heap_sampler/recording.h"
#include "preload/heap_sampler/sink.h"

namespace cudaledger::preload::heap {
namespace {

enum class Phase : uint8_t { kBefore, kBusy, kReady };
std::atomic<Phase> phase{Phase::kBefore};
constinit Setup the_setup;

// The preload warns about a bad value.
uint64_t Number(Setting setting) {
  const SettingInfo& info = Info(setting);
  const char* text = std::getenv(info.variable);
  return ParseNumber(info, text == nullptr ? "" : text)
      .value_or(ParseNumber(info, info.default_value).value_or(0));
}

const link_map* FirstWith(const char* symbol, const link_map* object) {
  while (object != nullptr && DynamicSection(object->l_addr, object->l_ld).FindFunction(symbol) == nullptr)
    object = object->l_next;
  return object;
}

void Prepare(Setup& setup) {
  if (&cudaledger_heap_sink == nullptr || !SameText(cudaledger_heap_sink.version, CUDALEDGER_VERSION)) {
    constexpr std::string_view kWarning =
        "cudaledger: warning: libcudaledger_heap.so does nothing without the libcudaledger.so of its "
        "version\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kWarning.data(), kWarning.size());
    return;
  }
  const link_map* first = FirstWith("malloc", _r_debug.r_map);
  const bool ours = first->l_ld == _DYNAMIC;
  const link_map* allocator = ours ? FirstWith("malloc", first->l_next) : first;
  const DynamicSection exports(allocator->l_addr, allocator->l_ld);
  Description description{Number(Setting::kHeapInterval), allocator->l_name, nullptr, nullptr};
  if (allocator == _r_debug.r_map) {
    description.problem = "the program has an allocator built in";
  } else if (exports.FindFunction("__sanitizer_get_allocated_size") != nullptr) {
    description.problem = "the allocator is a sanitizer's";
  } else if (!ours) {
    description.problem = "the allocator comes before libcudaledger_heap.so in LD_PRELOAD";
  } else {
    description.kept = FindCacheCounter(exports);
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t seed = Number(Setting::kHeapSeed);
    setup = {description.interval,
             seed != 0 ? seed : static_cast<uint64_t>(now.tv_nsec) << 32 | static_cast<uint32_t>(getpid()),
             AddressRange::Of(allocator->l_addr), exports.FindFunction("_Znwm") != nullptr};
  }
  if (Number(Setting::kHolders) != 0) {
    records_all = description.problem == nullptr;
    cudaledger_block_sink.begin(setup.allocator, description.problem);
    // Without --holders, to load this library is to ask for samples.
    if (Number(Setting::kHostHeap) == 0) return void(setup.interval = 0);
  }
  cudaledger_heap_sink.describe(description);
}

__attribute__((constructor)) void Construct() { Setup::Get(); }

}  // namespace

const Setup* Setup::Get() {
  if (phase.load(std::memory_order_acquire) == Phase::kReady) return &the_setup;
  if (Phase before = Phase::kBefore;
      environ == nullptr || !phase.compare_exchange_strong(before, Phase::kBusy))
    return nullptr;
  const ErrnoSaver keep;
  Prepare(the_setup);
  phase = Phase::kReady;
  return &the_setup;
}

}  // namespace cudaledger::preload::heap

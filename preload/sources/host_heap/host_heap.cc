// The sink of libcudaledger_heap.so. A call that comes while the thread is already in the preload is passed
// over.
#include "preload/sources/host_heap/host_heap.h"

#include <cinttypes>

#include "preload/base/environment.h"
#include "preload/core/call_scope.h"
#include "preload/core/ledger_access.h"
#include "preload/elf/address_range.h"
#include "preload/elf/loaded_code.h"
#include "preload/sources/host_heap/allocation_stacks.h"

namespace cudaledger::preload::host_heap {
namespace {

// The allocator is asked for at most one part in this many of the time, and at most ten times a second.
constexpr uint64_t kRestPerQuestion = 500;
constexpr uint64_t kMinRestUs = 100'000;

constinit heap::Description description{};
constinit Lock lock;  // Never held across a call that allocates or asks the loader.
constinit Store store;
CUDALEDGER_THREAD_LOCAL bool holds_for_fork = false;
constinit std::atomic<bool> has_forked{false};

bool MayEnter() { return !InsideLedger() && !holds_for_fork && store.IsFor(CurrentLedger()); }

// Like a LedgerAccess, but without the thread's state.
class Inside : NonCopyable {
 public:
  Inside() { Set(true); }
  ~Inside() { Set(false); }

 private:
  static void Set(bool inside) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_link.inside = inside;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
};

void SettleWaiting(Ledger& ledger) {
  for (size_t number = 0;; ++number) {
    Store::Waiting seen;
    {
      const LockGuard locked(lock);
      if (!locked) return;
      store.Attach(ledger);
      if (number >= store.waiting().size()) return;
      seen = store.waiting()[number];
    }
    if (seen.key.tag == 0) continue;
    const format::SiteId site = SiteOf(ledger, seen.stack, false);
    const LockGuard locked(lock);
    if (!locked) return;
    store.AssignSite(number, seen, site);
  }
}

// Calls `add(source)` under the lock.
template <class Add>
void Record(const Caller& caller, heap::Function api, Add add) {
  if (!MayEnter()) return;
  const ErrnoSaver keep;
  Source source = CachedSource(caller, api);
  const Inside inside;
  RawStack stack;
  if (source.site == 0) source = UnwoundSource(caller, api, stack);
  {
    const LockGuard locked(lock);
    if (!locked) return;
    if (source.site != 0) store.Attach(*CurrentLedger());
    add(source);
  }
  // Another thread may have opened the ledger meanwhile.
  if (Ledger* ledger = source.stack != nullptr ? CurrentLedger() : nullptr) SettleWaiting(*ledger);
}

bool Allocated(const Caller& caller, heap::Function api, uintptr_t address, heap::Sample sample) {
  bool added = false;
  Record(caller, api, [&](const Source& source) { added = store.AddSample(address, sample, source); });
  return added;
}

template <class Remove>
auto Removing(Remove remove) -> decltype(remove()) {
  if (!MayEnter()) return {};
  const ErrnoSaver keep;
  const Inside inside;
  const LockGuard locked(lock);
  if (!locked) return {};
  return remove();
}

heap::Sample Released(uintptr_t address) {
  return Removing([&] { return store.RemoveSample(address); });
}

// The preload maps memory while it holds locks.
bool IsOwn(uintptr_t return_address) { return AddressRange::Of(OwnBase()).Contains(return_address); }

// What the driver maps for a pinned or managed buffer is counted as that.
bool IsMakingMemory() {
  return std::ranges::any_of(
      std::initializer_list<Kind>{Kind::kDeviceMemory, Kind::kVmmHandle, Kind::kVmmRange, Kind::kVmmMapping},
      [](Kind kind) { return nesting.call.tag == HandleKey(kind, 0).tag; });
}

void Mapped(const Caller& caller, uintptr_t start, uint64_t size) {
  if (IsOwn(caller.return_address) || IsMakingMemory()) return;
  // A signal's own stack may have no room for unwinding.
  if (stack_t alternate; sigaltstack(nullptr, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK) != 0)
    return;
  Record(caller, heap::Function::kMmap, [&](const Source& source) {
    store.RemoveMappings(start, size);
    store.AddMapping(start, size, source);
  });
}

bool Unmapped(uintptr_t return_address, uintptr_t start, uint64_t size) {
  return !IsOwn(return_address) && Removing([&] { return store.RemoveMappings(start, size); });
}

void NoteFork(Ledger& ledger) { ledger.strings.AddMetadata(format::kMetadataHeapForked, "yes"); }

void Describe(const heap::Description& given) { description = given; }

}  // namespace

void FlushEarlySamples(Ledger& ledger) {
  if (description.allocator == nullptr) {
    if (NumberSetting(Setting::kHostHeap) != 0)
      ledger.strings.AddMetadata(format::kMetadataHeapProblem, "libcudaledger_heap.so is not in LD_PRELOAD");
    return;
  }
  ledger.strings.AddMetadata(format::kMetadataHeapAllocator, BaseName(description.allocator));
  const char* problem =
      store.IsFor(&ledger) ? description.problem : "it was forked from a process that used CUDA";
  if (problem != nullptr) return ledger.strings.AddMetadata(format::kMetadataHeapProblem, problem);
  ledger.strings.AddMetadata(format::kMetadataHeapInterval,
                             Text<24>().Format("%" PRIu64, description.interval).view());
  if (has_forked) NoteFork(ledger);
  SettleWaiting(ledger);
}

void AfterUnload() {
  static std::atomic<uint64_t> epoch{0};
  if (description.allocator == nullptr || CurrentLedger() != nullptr || !MayEnter() ||
      epoch.exchange(UnloadEpoch::Get()) == UnloadEpoch::Get())
    return;
  const Inside inside;
  const LoadedCode loaded;
  const LockGuard locked(lock);
  for (Store::Waiting& entry : locked ? store.waiting() : std::span<Store::Waiting>())
    loaded.ForgetUnloaded({entry.stack.addresses, entry.stack.size});
}

void BeforeFork() {
  if (description.allocator == nullptr || !MayEnter()) return;
  holds_for_fork = true;
  if (!lock.Acquire()) holds_for_fork = false;
}

void AfterForkInChild() {
  if (holds_for_fork) lock.Release();
  holds_for_fork = false;
  has_forked = false;
}

void AfterForkInParent() {
  if (!holds_for_fork) return;
  lock.Release();
  holds_for_fork = false;
  if (description.problem != nullptr || has_forked.exchange(true)) return;
  const ErrnoSaver keep;
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access) NoteFork(access.ledger());
}

std::optional<uint64_t> AllocatorCacheBytes(uint64_t now_us) {
  static uint64_t due_us = 0;
  static std::optional<uint64_t> latest;
  if (description.kept == nullptr || now_us < due_us) return latest;
  const uint64_t start_us = MonotonicUs();
  latest = description.kept();
  due_us = now_us + std::max((MonotonicUs() - start_us) * kRestPerQuestion, kMinRestUs);
  return latest;
}

}  // namespace cudaledger::preload::host_heap

const cudaledger::preload::heap::Sink cudaledger_heap_sink = {CUDALEDGER_VERSION,
                                                              cudaledger::preload::host_heap::Describe,
                                                              cudaledger::preload::host_heap::Allocated,
                                                              cudaledger::preload::host_heap::Released,
                                                              cudaledger::preload::host_heap::Mapped,
                                                              cudaledger::preload::host_heap::Unmapped};

// The C library, the loader and libgcc allocate while they hold locks that finding a stack would take.
#include "preload/sources/host_heap/allocation_stacks.h"

#include "preload/core/recorder.h"
#include "preload/elf/address_range.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload::host_heap {
namespace {

// Recursive code, such as a compiler's, has no end of stacks. Past this many sites they are cut short.
constexpr uint32_t kManySites = 65'536;
constexpr size_t kShortDepth = 8;

// In the order of heap::Function.
constexpr Api kApis[] = {{"malloc"},   {"calloc"}, {"realloc"}, {"posix_memalign"}, {"aligned_alloc"},
                         {"memalign"}, {"valloc"}, {"pvalloc"}, {"operator new"},   {"mmap"}};
static_assert(std::size(kApis) == static_cast<size_t>(heap::Function::kMmap) + 1);

bool IsFrom(const Caller& caller, std::initializer_list<std::string_view> files) {
  const std::string_view name = BaseName(ObjectAt(reinterpret_cast<void*>(caller.return_address)).name);
  return std::ranges::any_of(files, [&](std::string_view file) { return name.starts_with(file); });
}

bool MayRecognise(const Ledger& ledger, const Caller& caller, heap::Function api) {
  // An interpreter that the loader is still relocating would be misread.
  if (ledger.sites.end() > kManySites || AddressRange::Of(_r_debug.r_ldbase).Contains(caller.return_address))
    return false;
  if (!LibunwindIsLoaded() && IsFrom(caller, {"libgcc_s"})) return false;
  if (thread_link.ledger == &ledger) return true;
  // Making a thread's state calls pthread_getattr_np, which allocates; and mmap may be in a signal handler.
  return !thread_link.left && api != heap::Function::kMmap &&
         !IsFrom(caller, {"libc.so", "libc-2", "libpthread"});
}

}  // namespace

Source CachedSource(const Caller& caller, heap::Function api) {
  Ledger* ledger = CurrentLedger();
  if (ledger == nullptr || !MayRecognise(*ledger, caller, api)) return {};
  const Call call{kApis[static_cast<size_t>(api)], caller};
  Recorder recorder(call, Recorder::kIfOpen);
  if (!recorder) return {};
  return {recorder.Site(Kind::kHostMemory, -1), nesting.owner.id, recorder.thread().thread, ledger->Now()};
}

Source UnwoundSource(const Caller& caller, heap::Function api, RawStack& stack) {
  Ledger* ledger = CurrentLedger();
  size_t depth = RawStack::kDepth - 1;
  if (ledger != nullptr)
    depth = std::min(ledger->sites.end() > kManySites ? kShortDepth : depth, ledger->depth);
  stack = {api, true, 1, {caller.return_address - 1}};
  if (!LoaderMayBeStuck() && !IsFrom(caller, {"libgcc_s"})) {
    const Trace trace = UnwindWithLibgcc(caller, depth, stack.addresses, nullptr);
    stack.size = static_cast<uint32_t>(trace.addresses.size());
    stack.cut = trace.cut;
  }
  if (ledger == nullptr) return {.stack = &stack};
  return {SiteOf(*ledger, stack, true), nesting.owner.id, static_cast<uint32_t>(syscall(SYS_gettid)),
          ledger->Now()};
}

format::SiteId SiteOf(Ledger& ledger, const RawStack& stack, bool owned) {
  const Trace trace{{stack.addresses, stack.size}, {}, false, stack.cut, {}, false};
  return InternSite(ledger,
                    {ledger.stacks.Intern(trace, ledger.depth, UnloadEpoch::Refresh()), Kind::kHostMemory,
                     kApis[static_cast<size_t>(stack.api)].name, -1, format::LookupMethod::kExport},
                    owned ? nesting.owner : Ownership{});
}

}  // namespace cudaledger::preload::host_heap

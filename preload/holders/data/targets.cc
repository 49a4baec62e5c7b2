// Lists the live handles whose values are addresses, and so are not mistaken for other numbers.
#include "preload/holders/data/targets.h"

#include <tuple>

namespace cudaledger::preload::holders {
namespace {

// Linux maps nothing this low, and programs are full of such numbers.
constexpr uint64_t kMinAddress = 1 << 20;

bool IsRange(Kind kind) {
  return Info(kind).Is(kPointer) || (Info(kind).Is(kBorrowed) && kind != Kind::kXlaBlock) ||
         Info(kind).Is(Kind::kRegisteredMemory, Kind::kVmmRange, Kind::kVmmMapping);
}

// A pool knows its blocks, a graph its memory, and the driver each device's primary context.
bool MayBeLost(Kind kind) {
  return !Info(kind).Is(kBorrowed) && !Info(kind).Is(Kind::kGraphMemory, Kind::kPrimaryContext);
}

// A new context is current, and cuCtxGetCurrent gives it back. So each thread's newest may be in use unseen.
void SpareCurrentContexts(std::optional<uint64_t> current_context, std::span<Target> targets) {
  FlatMap<Key, uint64_t> newest;
  for (const Target& target : targets) {
    if (uint64_t* time = target.kind == Kind::kContext ? newest.Insert({target.thread}) : nullptr)
      *time = std::max(*time, target.time_and_flag);
  }
  const auto self = static_cast<uint32_t>(syscall(SYS_gettid));
  for (Target& target : targets) {
    if (target.kind != Kind::kContext) continue;
    const uint64_t* time = newest.Find({target.thread});
    const bool ended = syscall(SYS_tgkill, getpid(), target.thread, 0) != 0;
    const bool known = ended || (target.thread == self && current_context);
    target.may_be_lost =
        target.value != current_context && (known || (time != nullptr && *time > target.time_and_flag + 1));
  }
  newest.Clear();
}

}  // namespace

bool CollectTargets(Ledger& ledger, std::optional<uint64_t> current_context, PrivateVector<Target>& targets) {
  bool whole = true;
  ledger.handles.VisitAll([&](uint32_t slot) {
    const format::Handle& handle = ledger.handles[slot];
    const Kind kind = ledger.sites.KindOf(handle.site);
    // What a library handle owns is reported with it.
    if (Info(kind).Is(kSmallInteger) || handle.value < kMinAddress || handle.owner != 0) return;
    whole &= targets.Push({handle.value, IsRange(kind) ? std::max<uint64_t>(handle.bytes, 1) : 1,
                           Info(kind).Is(kAddressesOnly) ? 0 : handle.bytes, handle.time_and_flag, slot,
                           handle.site, handle.thread, kNoTarget, kind, MayBeLost(kind)});
  });
  // From here on, no handle can be made that looks like one of these.
  ledger.Advance();
  std::ranges::sort(targets, {}, [](const Target& target) {
    return std::tuple(target.value, ~target.span, Info(target.kind).Is(kBorrowed),
                      target.kind != Kind::kVmmRange);
  });
  for (uint32_t number = 1; number < targets.size(); ++number) {
    uint32_t around = number - 1;
    while (around != kNoTarget && !targets[around].Contains(targets[number].value))
      around = targets[around].enclosing;
    targets[number].enclosing = around;
  }
  SpareCurrentContexts(current_context, targets);
  return whole;
}

}  // namespace cudaledger::preload::holders

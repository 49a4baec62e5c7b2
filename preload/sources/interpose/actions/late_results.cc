// The program must keep the place of a result until it has come, and may reuse it after that. So each is read
// only until the first moment at which the program could have learnt of it.
#include "preload/sources/interpose/actions/late_results.h"

#include "preload/sources/interpose/actions/object_parts.h"
#include "preload/unwind/stack_reader.h"

namespace cudaledger::preload {
namespace {

constexpr int kNcclInProgress = 7;

struct Awaited : LateResult {
  const Ledger* ledger;
  format::SiteId site;
  ContextRef where;
  uint32_t thread_in_group;  // 0 once the work has begun.
};

Lock awaited_lock;
PrivateVector<Awaited> awaited;
std::atomic<bool> is_awaiting{false};
CUDALEDGER_THREAD_LOCAL int open_groups = 0;

// `has_ended(entry, thread)` may change the entry. It says whether a result that is still missing stays so.
void Collect(const Call& call, auto has_ended) {
  if (!is_awaiting.load(std::memory_order_relaxed)) return;
  struct Arrival {
    Awaited result;
    uint64_t value;
  };
  PrivateVector<Arrival> arrived;
  if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    const LockGuard locked(awaited_lock);
    for (size_t number = locked ? awaited.size() : 0; number-- != 0;) {
      const bool is_ours = awaited[number].ledger == &recorder.ledger();
      const bool ended = !is_ours || has_ended(awaited[number], recorder.thread().thread);
      const uint64_t value = is_ours ? ReadSafely(awaited[number].place) : 0;
      if (value != 0) static_cast<void>(arrived.Push({awaited[number], value}));
      if (value == 0 && !ended) continue;
      awaited[number] = awaited[awaited.size() - 1];
      awaited.Truncate(awaited.size() - 1);
      is_awaiting = !awaited.empty();
    }
    for (const auto& [result, value] : arrived)
      recorder.Created({result.kind, value, 0, result.where, result.id, result.site});
  }
  for (const auto& [result, value] : arrived) {
    if (result.parent_kind != result.kind)
      AddPart(call, result.parent_kind, result.parent, result.kind, value);
  }
  arrived.Free();
}

}  // namespace

uintptr_t ReadSafely(uintptr_t address) {
  return address % sizeof address == 0 && PageProbe().Readable(address) ? Peek(address) : 0;
}

void AwaitResult(const Call& call, const LateResult& result) {
  // Outside a group, a registration that is null is one that NCCL had no use for.
  if (open_groups == 0 && result.parent_kind != result.kind) return;
  Recorder recorder(call, Recorder::kIfOpen);
  if (!recorder) return;
  const ContextRef where =
      recorder.ContextOf(HandleKey(result.parent_kind, result.parent)).value_or(recorder.CurrentContext());
  const Awaited entry{result, &recorder.ledger(), recorder.Site(result.kind, where.device), where,
                      open_groups != 0 ? recorder.thread().thread : 0};
  if (const LockGuard locked(awaited_lock); locked && awaited.Push(entry)) is_awaiting = true;
}

void StartGroup() { ++open_groups; }

void EndGroup(const Call& call, bool succeeded) {
  if (open_groups == 0 || --open_groups != 0) return;
  Collect(call, [&](Awaited& entry, uint32_t thread) {
    if (entry.thread_in_group != thread) return false;
    entry.thread_in_group = 0;
    return !succeeded || entry.parent_kind != entry.kind;
  });
}

void NoteProgress(const Call& call, uint64_t communicator, int state) {
  Collect(call, [&](const Awaited& entry, uint32_t) {
    return entry.parent == communicator && entry.thread_in_group == 0 && state != kNcclInProgress;
  });
}

void StopAwaiting(const Call& call, uint64_t communicator) {
  Collect(call, [&](const Awaited& entry, uint32_t) { return entry.parent == communicator; });
}

}  // namespace cudaledger::preload

// Finds the handles that a bare value means, and names or keeps them.
#include "preload/core/call_scope.h"
#include "preload/core/keep_reasons.h"
#include "preload/core/ledger_access.h"
#include "preload/sources/api/calls.h"

namespace cudaledger::preload::api {
namespace {

CUDALEDGER_THREAD_LOCAL uint32_t keeping_depth = 0;

// Calls `visit(slot)`, under a lock of the index, for each live handle that is meant.
template <class Visitor>
void ForEachMeant(Ledger& ledger, const KindInfo* only, uint64_t value, Visitor visit) {
  Handles& handles = ledger.handles;
  const auto kind_of = [&](uint32_t slot) -> const KindInfo& {
    return Info(ledger.sites.KindOf(handles[slot].site));
  };
  bool found = false;
  const auto look_up = [&](Kind kind) {
    handles.Visit(HandleKey(kind, value), [&](uint32_t slot) {
      if (&kind_of(slot) != &Info(kind) ||
          (only != nullptr && std::string_view(only->name) != Info(kind).name))
        return;
      found = true;
      visit(slot);
    });
  };
  // A pool's first block has the address of its buffer. A VMM range and its mapping are both meant.
  look_up(Kind::kPoolBlock);
  for (size_t kind = kFirstPoolKind; kind < kKindCount && !found; ++kind) look_up(static_cast<Kind>(kind));
  if (found) return;
  for (size_t kind = 0; kind < kKindCount; ++kind) {
    if (static_cast<Kind>(kind) != Kind::kPrimaryContext) look_up(static_cast<Kind>(kind));
  }
  if (found) return;

  // The keys of small integers and of primary contexts hold more than the value.
  const auto matches = [&](uint32_t slot) {
    return handles[slot].value == value &&
           (only == nullptr || std::string_view(only->name) == kind_of(slot).name);
  };
  size_t small_integers = 0;
  handles.VisitAll(
      [&](uint32_t slot) { small_integers += matches(slot) && kind_of(slot).Is(kSmallInteger); });
  if (small_integers > 1) return;
  handles.VisitAll([&](uint32_t slot) {
    if (matches(slot)) visit(slot);
  });
}

template <class Change>
int Label(Ledger& ledger, const char* kind, uint64_t value, Change change) {
  const KindInfo* only = kind == nullptr ? nullptr : FindKind(kind);
  if (kind != nullptr && only == nullptr) return 0;
  // The handle's successor in its slot must not have the same time.
  ledger.Advance();
  bool done = false;
  ForEachMeant(ledger, only, value,
               [&](uint32_t slot) { done |= ledger.labels.Update(slot, ledger.handles[slot], change); });
  return done ? 1 : 0;
}

}  // namespace

int Name(const char* kind, uint64_t value, const char* name) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return 0;
  return Label(access.ledger(), kind, value,
               [&](format::Label& label) { label.name.Assign(name == nullptr ? "" : name); });
}

int Keep(const char* kind, uint64_t value, const char* reason) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access) return 0;
  const format::StringId text = access.ledger().strings.Intern(Reason(NumberOfReason(reason)));
  return Label(access.ledger(), kind, value, [&](format::Label& label) {
    label.kept = 1;
    label.reason = text;
  });
}

void BeginKeeping(const char* reason) {
  if (keeping_depth++ == 0) nesting.Reason() = NumberOfReason(reason);
}

void EndKeeping() {
  if (keeping_depth != 0 && --keeping_depth == 0) nesting.Reason() = 0;
}

int DescribeCell(const char* text) {
  const LedgerAccess access(LedgerAccess::kIfOpen);
  if (!access || text == nullptr) return 0;
  access.ledger().strings.AddMetadata(format::kMetadataCell, text);
  return 1;
}

}  // namespace cudaledger::preload::api

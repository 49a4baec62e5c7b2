// Keeps one record for each pair of sites, however many handles pass through them.
#include "preload/ledger/references.h"

namespace cudaledger::preload {
namespace {

Key KeyOfObject(Kind kind, uint32_t object) { return {object, static_cast<uint32_t>(kind) + 1}; }

}  // namespace

void References::Count(format::SiteId first, format::SiteId site, format::References::Action action) {
  if (first == 0 || site == 0) return;
  uint32_t* number = records_.Insert({uint64_t{first} << 32 | site, action + 1});
  if (number != nullptr && *number == 0) *number = table_.Add({0, first, site, action, {}});
  if (number != nullptr && *number != 0) table_[*number].counters.count.Add(1);
}

void References::CountRetain(Kind kind, uint32_t object, format::SiteId site) {
  const LockGuard locked(lock_);
  Object* known = locked ? objects_.Insert(KeyOfObject(kind, object)) : nullptr;
  if (known == nullptr) return;
  if (known->first == 0) known->first = site;
  Count(known->first, site,
        known->references++ == 0 ? format::References::kCreate : format::References::kRetain);
}

void References::CountRelease(Kind kind, uint32_t object, format::SiteId site) {
  const LockGuard locked(lock_);
  Object* known = locked ? objects_.Find(KeyOfObject(kind, object)) : nullptr;
  if (known == nullptr || known->references == 0) return;
  Count(known->first, site, format::References::kRelease);
  if (--known->references == 0 && kind != Kind::kPrimaryContext) objects_.Erase(KeyOfObject(kind, object));
}

}  // namespace cudaledger::preload

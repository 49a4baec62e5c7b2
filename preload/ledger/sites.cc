// Interns sites.
#include "preload/ledger/sites.h"

namespace cudaledger {

format::SiteId Sites::Intern(const SiteSpec& spec) {
  const Locked locked(lock_);
  if (const format::SiteId* known = by_key_.Find(spec.key())) return *known;
  format::Site site{};
  site.stack = spec.stack;
  site.kind = strings_.Intern(Info(spec.kind).name);
  site.api = strings_.Intern(spec.api);
  site.owner_stack = spec.owner_stack;
  site.device = static_cast<int16_t>(spec.device);
  site.door = spec.door;
  site.flags = spec.owned ? format::Site::kOwned : 0;
  if (site.kind == 0 || site.api == 0) return 0;
  kind_names_[static_cast<size_t>(spec.kind)].store(site.kind, std::memory_order_relaxed);
  const format::SiteId number = table_.Add(site);
  if (number == 0) return 0;
  if (!by_key_.Set(spec.key(), number)) file_.NoteGap(format::Gap::kOutOfMemory);
  end_.store(number + 1, std::memory_order_release);
  return number;
}

Kind Sites::KindOf(format::SiteId site) const {
  size_t kind = 0;
  while (kind + 1 < kKindCount && kind_names_[kind].load(std::memory_order_relaxed) != table_[site].kind)
    ++kind;
  return static_cast<Kind>(kind);
}

uint64_t Sites::LiveCount(format::SiteId site) const {
  const format::Site::Counters& counters = table_[site].counters;
  // Read in this order, `made` is never the smaller.
  const uint64_t gone = counters.gone.Get();
  return counters.made.Get() - gone;
}

}  // namespace cudaledger

// Opens thread counters, and adds up those of a site.
#include "preload/ledger/thread_counters.h"

namespace cudaledger::preload {
namespace {

constexpr uint32_t kRun = 16;

}  // namespace

format::ThreadCounters* ThreadCounterTable::Add(OwnCounters& own, format::SiteId site) {
  if (own.next == own.end) {
    const uint32_t first = table_.end() + kRun < decltype(older_)::kLimit / 2 ? table_.TakeRun(kRun) : 0;
    if (first == 0) return nullptr;
    own.next = first;
    own.end = first + kRun;
  }
  uint32_t* older = older_.Make(own.next);
  if (older == nullptr) return nullptr;
  format::ThreadCounters& record = table_[own.next];
  Publish(record, {0, site, {}});
  std::atomic<uint32_t>& newest = by_site_.Find(site)->newest;
  *older = newest.load(std::memory_order_relaxed);
  newest.store(own.next++, std::memory_order_release);
  return &record;
}

format::ThreadCounters* ThreadCounterTable::Open(OwnCounters& own, format::SiteId site) {
  format::ThreadCounters** place = own.by_site.Make(site);
  const LockGuard locked(lock_);
  if (!locked) return nullptr;
  Chain* chain = by_site_.Make(site);
  if (place == nullptr || chain == nullptr) return nullptr;
  if (chain->common == nullptr) chain->common = Add(own, site);
  return chain->common == nullptr ? nullptr : *place = Add(own, site);
}

void ThreadCounterTable::CountFirstGone(OwnCounters& own, format::SiteId site, uint64_t bytes) {
  if (format::ThreadCounters* record = Open(own, site)) return record->counters.CountEnded(bytes);
  format::ThreadCounters::Counters& common = by_site_.Find(site)->common->counters;
  common.ended.Add(1);
  common.live_bytes.AddWrapping(0 - bytes);
}

uint64_t ThreadCounterTable::Sum(format::SiteId site,
                                 format::Counter format::ThreadCounters::Counters::*counter) const {
  uint64_t sum = 0;
  const Chain* chain = by_site_.Find(site);
  for (uint32_t number = chain == nullptr ? 0 : chain->newest.load(std::memory_order_acquire); number != 0;
       number = *older_.Find(number)) {
    sum += (table_[number].counters.*counter).Get();
  }
  return sum;
}

}  // namespace cudaledger::preload

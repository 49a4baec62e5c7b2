// Handles the rare release that outlives all the earlier ones of its site.
#include "preload/ledger/lifetimes.h"

#include <bit>

#include "format/history.h"

namespace cudaledger::preload {
namespace {

// Ages share a batch if their four leading bits are equal, so a site has at most a few hundred.
Key BatchKey(format::SiteId site, uint64_t start_us, uint64_t created_us) {
  const uint64_t age_us = start_us - std::min(start_us, created_us);
  const int dropped = std::max(static_cast<int>(std::bit_width(age_us)) - 4, 0);
  return {age_us >> dropped << dropped, site};
}

}  // namespace

void Lifetimes::RaiseLongest(format::SiteId site, SiteState& state, uint64_t life_us, uint64_t now_us) {
  format::Site::Counters& counters = sites_[site].counters;
  counters.longest_life_us.Set(std::max(counters.longest_life_us.Get(), life_us));
  if (life_us < 2 * state.life_when_doubled_us) return;
  state.life_when_doubled_us = life_us;
  counters.doubled_us.Set(now_us);
}

void Lifetimes::FoldBatches(format::SiteId site, SiteState& state) {
  for (uint32_t slot = std::exchange(state.newest_batch, 0); slot != 0;) {
    const format::ReleaseBatch& batch = batches_[slot];
    RaiseLongest(site, state, batch.counters.longest_life_us.Get(), batch.start_us);
    batch_by_age_.Erase(BatchKey(site, batch.start_us, batch.counters.first_created_us.Get()));
    const uint32_t older = *older_batch_.Find({slot});
    batches_.Remove(std::exchange(slot, older));
  }
}

// Null if there is no room.
format::ReleaseBatch* Lifetimes::BatchFor(const format::Handle& handle, SiteState& state, uint64_t now_us) {
  const uint64_t start_us = state.newest_batch != 0 ? batches_[state.newest_batch].start_us : now_us;
  const Key key = BatchKey(handle.site, start_us, handle.time_us());
  if (const uint32_t* known = batch_by_age_.Find(key)) return &batches_[*known];

  format::ReleaseBatch batch{0, handle.site, sites_.CreatedCount(handle.site), start_us, {}};
  batch.counters.first_created_us.Set(handle.time_us());
  batch.counters.last_created_us.Set(handle.time_us());
  const uint32_t slot = batches_.Add(batch);
  if (slot == 0 || !older_batch_.Set({slot}, state.newest_batch)) return nullptr;
  batch_by_age_.Set(key, state.newest_batch = slot);
  return &batches_[slot];
}

void Lifetimes::CountLongest(const format::Handle& handle, uint64_t bytes, uint64_t now_us) {
  const LockGuard locked(lock_);
  SiteState spare{};
  SiteState* state = locked ? states_.Insert({handle.site}) : nullptr;
  const uint64_t life_us = now_us - handle.time_us();
  if (state == nullptr) return RaiseLongest(handle.site, spare, life_us, now_us);

  if (state->newest_batch != 0 &&
      batches_[state->newest_batch].site_created != sites_.CreatedCount(handle.site))
    FoldBatches(handle.site, *state);
  if (life_us <= sites_[handle.site].counters.longest_life_us.Get()) return;
  format::ReleaseBatch* batch = life_us > format::kMomentUs ? BatchFor(handle, *state, now_us) : nullptr;
  if (batch == nullptr) return RaiseLongest(handle.site, *state, life_us, now_us);

  format::ReleaseBatch::Counters& counters = batch->counters;
  counters.longest_life_us.Set(std::max(counters.longest_life_us.Get(), life_us));
  counters.first_created_us.Set(std::min(counters.first_created_us.Get(), handle.time_us()));
  counters.last_created_us.Set(std::max(counters.last_created_us.Get(), handle.time_us()));
  counters.bytes.AddWrapping(bytes);
  counters.count.Add(1);
}

}  // namespace cudaledger::preload

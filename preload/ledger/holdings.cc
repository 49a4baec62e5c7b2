// Replaces a site's results with those of a later search.
#include "preload/ledger/holdings.h"

namespace cudaledger::preload {

uint64_t Holdings::CountAtLastSearch(format::SiteId site) const {
  const SiteState* state = sites_.Find({site});
  return state == nullptr ? 0 : state->count;
}

bool Holdings::Add(format::Holding holding) {
  holding.search = committed_ + 1;
  SiteState* state = sites_.Insert({holding.site});
  const uint32_t slot = state == nullptr ? 0 : holdings_.Add(holding);
  if (slot == 0) return false;
  *state = {holding.search, holding.count + (state->search == holding.search ? state->count : 0)};
  return written_.Push({holding.site, holding.search, slot, false});
}

bool Holdings::AddLost(format::SiteId site, const format::LostHandle& lost) {
  const uint32_t slot = lost_.Add(lost);
  return slot != 0 && written_.Push({site, committed_ + 1, slot, true});
}

void Holdings::Commit(const format::Search& search) {
  if (search_slot_ == 0) search_slot_ = searches_.TakeRun(2);
  if (search_slot_ == 0) return;
  PublishDoubleBuffered(searches_[search_slot_], searches_[search_slot_ + 1], search);
  ++committed_;
  size_t kept = 0;
  for (const Written& each : written_) {
    const SiteState* state = sites_.Find({each.site});
    if (state != nullptr && state->search == each.search) {
      written_[kept++] = each;
    } else {
      each.is_lost ? lost_.Remove(each.slot) : holdings_.Remove(each.slot);
    }
  }
  written_.Truncate(kept);
}

}  // namespace cudaledger::preload

// Indexes labels by slot, and pool blocks by address.
#include "analyzer/findings/annotations.h"

#include <utility>

#include "analyzer/frameworks/frameworks.h"
#include "config/settings.h"

namespace cudaledger::analyzer {

Annotations::Annotations(const Ledger& ledger) {
  ledger.labels.ForEach([&](uint32_t, const format::Label& label) { labels_[label.slot] = &label; });
  ledger.reclaims.ForEach([&](uint32_t, const format::ReclaimTime& reclaim) {
    newest_reclaimed_[reclaim.site] = reclaim.counters.newest_created_us.Get();
  });

  const auto for_each_of = [&](auto is_wanted, auto visit) {
    std::vector<bool> wanted(ledger.sites.slots.size());
    ledger.sites.ForEach([&](format::SiteId number, const format::Site& site) {
      wanted[number] = is_wanted(ledger.KindOf(site));
    });
    if (std::ranges::count(wanted, true) == 0) return;
    ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
      if (wanted[handle.site]) visit(handle);
    });
  };
  for_each_of(
      [](const KindInfo& kind) {
        return kind.Is(kBorrowed) && (kind.pool == nullptr || PoolInfoOf(kind).has_addresses);
      },
      [&](const format::Handle& block) {
        blocks_.push_back({block.value, block.bytes, 0});
      });
  if (blocks_.empty()) return;
  std::ranges::sort(blocks_, {}, [](const Block& block) { return std::pair(block.start, ~block.bytes); });
  // One pool may be cut from a block of another. Only the outer block is lent by the buffer.
  size_t outer = 0;
  for (const Block& block : blocks_) {
    if (outer != 0 && block.start - blocks_[outer - 1].start < blocks_[outer - 1].bytes) {
      lent_by_block_[{blocks_[outer - 1].start, blocks_[outer - 1].bytes}] += block.bytes;
    } else {
      blocks_[outer++] = block;
    }
  }
  blocks_.resize(outer);
  for (size_t i = 1; i < blocks_.size(); ++i)
    blocks_[i].bytes_below = blocks_[i - 1].bytes_below + blocks_[i - 1].bytes;
  for_each_of([](const KindInfo& kind) { return kind.Is(Kind::kVmmMapping); },
              [&](const format::Handle& mapping) {
                lent_by_piece_[mapping.shared_id()] += LentBetween(mapping.value, mapping.bytes);
              });
}

const format::Label* Annotations::LabelOf(uint32_t slot, const format::Handle& handle) const {
  if (labels_.empty()) return nullptr;
  const auto label = labels_.find(slot);
  return label != labels_.end() && label->second->Fits(handle) ? label->second : nullptr;
}

uint64_t Annotations::LentBetween(uint64_t start, uint64_t bytes) const {
  const auto below = [&](uint64_t address) -> uint64_t {
    const auto next = std::ranges::lower_bound(blocks_, address, {}, &Block::start);
    if (next == blocks_.begin()) return 0;
    return next[-1].bytes_below + std::min(next[-1].bytes, address - next[-1].start);
  };
  return below(start + bytes) - below(start);
}

uint64_t Annotations::Lent(const format::Handle& handle, const KindInfo& kind) const {
  if (blocks_.empty()) return 0;
  if (kind.Is(kBorrowed)) {
    const auto block = lent_by_block_.find({handle.value, handle.bytes});
    return block == lent_by_block_.end() ? 0 : std::min(std::exchange(block->second, 0), handle.bytes);
  }
  if (kind.Is(kPointer | kOnHost)) return std::min(LentBetween(handle.value, handle.bytes), handle.bytes);
  const auto piece = lent_by_piece_.find(handle.shared_id());
  return kind.Is(kOnDevice) && handle.shared_id() != 0 && piece != lent_by_piece_.end()
             ? std::min(piece->second, handle.bytes)
             : 0;
}

bool Annotations::ReclaimedSince(format::SiteId site, uint64_t time_us) const {
  const auto newest = newest_reclaimed_.find(site);
  return newest == newest_reclaimed_.end() || newest->second >= time_us;
}

}  // namespace cudaledger::analyzer

// Indexes labels by slot, and pool blocks by address.
#include "analyzer/findings/annotations.h"

#include <algorithm>
#include <tuple>

#include "absl/time/time.h"

namespace cudaledger::analyzer {

std::vector<Checkpoint> CheckpointsOf(const Ledger& ledger) {
  std::vector<const format::Checkpoint*> records;
  ledger.checkpoints.ForEach([&](uint32_t, const format::Checkpoint& record) { records.push_back(&record); });
  std::ranges::sort(records, {}, [](const auto* record) { return std::tie(record->time_us, record->order); });
  std::vector<Checkpoint> checkpoints;
  checkpoints.reserve(records.size());
  for (const format::Checkpoint* record : records)
    checkpoints.push_back({std::string(record->name.view()), record->time_us});
  return checkpoints;
}

std::optional<uint64_t> TimeMeant(std::string_view since, const std::vector<Checkpoint>& checkpoints) {
  format::Checkpoint wanted{};
  wanted.name.Assign(since);
  const auto named = std::ranges::find(checkpoints, wanted.name.view(), &Checkpoint::name);
  if (named != checkpoints.end()) return named->time_us;
  absl::Duration time;
  if (!absl::ParseDuration(std::string(since), &time) || time < absl::ZeroDuration()) return std::nullopt;
  return static_cast<uint64_t>(absl::ToInt64Microseconds(time));
}

Annotations::Annotations(const Ledger& ledger) {
  ledger.labels.ForEach([&](uint32_t, const format::Label& label) { labels_[label.slot] = &label; });
  ledger.reclaims.ForEach([&](uint32_t, const format::ReclaimTime& reclaim) {
    newest_reclaimed_[reclaim.site] = reclaim.counters.newest_created_us.Get();
  });

  const auto for_each_of = [&](Kind kind, auto visit) {
    std::vector<bool> wanted(ledger.sites.slots.size());
    ledger.sites.ForEach([&](uint32_t number, const format::Site& site) {
      wanted[number] = ledger.String(site.kind) == Info(kind).name;
    });
    if (std::ranges::count(wanted, true) == 0) return;
    ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
      if (wanted[handle.site]) visit(handle);
    });
  };
  for_each_of(Kind::kPoolBlock, [&](const format::Handle& block) {
    blocks_.push_back({block.value, block.bytes, 0});
  });
  if (blocks_.empty()) return;
  std::ranges::sort(blocks_, {}, &Block::start);
  for (size_t i = 1; i < blocks_.size(); ++i)
    blocks_[i].bytes_below = blocks_[i - 1].bytes_below + blocks_[i - 1].bytes;
  for_each_of(Kind::kVmmMapping, [&](const format::Handle& mapping) {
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

// A cache is made of the buffers that its held rule matches. It is seen into if the preload watched its pool.
#include "absl/strings/numbers.h"
#include "analyzer/attribution/block_stacks.h"
#include "analyzer/frameworks/frameworks.h"
#include "analyzer/growth/rule.h"
#include "analyzer/pools/passes.h"
#include "analyzer/pools/segments.h"

namespace cudaledger::analyzer {
namespace {

// At a failure, `used_bytes` is the framework's own total, which can include more than the recorded blocks.
uint64_t BytesOfBlocks(const format::PoolSnapshot& snapshot) {
  if (snapshot.failed_site == 0) return snapshot.used_bytes;
  uint64_t bytes = 0;
  for (const format::PoolSnapshot::Entry& holder : snapshot.holders) bytes += holder.bytes;
  return bytes;
}

class PoolCollector {
 public:
  PoolCollector(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                Process& process)
      : ledger_(ledger),
        history_(history),
        stacks_(stacks),
        process_(process),
        resolver_(ledger, stacks, known),
        parts_of_sites_(ledger.sites.slots.size()) {
    for (const std::string_view name : ledger.MetadataOf(format::kMetadataPoolWatched)) watched_.insert(name);
    for (const std::string_view text : ledger.MetadataOf(format::kMetadataPoolProblem)) {
      const std::string_view name = text.substr(0, text.find(' '));
      watched_.erase(name);
      problems_[name] = text.substr(std::min(name.size() + 1, text.size()));
    }
  }

  void Run() {
    const auto is_cache = [](const Site& site) {
      return site.held_by.type == OwningLibrary::kFrameworkCache;
    };
    if (watched_.empty() && !process_.since_us && std::ranges::none_of(process_.sites, is_cache)) return;
    ledger_.sites.ForEach(
        [&](format::SiteId number, const format::Site& site) { AddBlockSite(number, site); });
    ledger_.sites.ForEach(
        [&](format::SiteId number, const format::Site& site) { AddBufferSite(number, site); });
    has_pool_without_buffers_ =
        std::ranges::any_of(parts_, [](const auto& each) { return each.second.pool.held_by.empty(); });
    ledger_.handles.ForEach([&](uint32_t, const format::Handle& handle) { AddHandle(handle); });
    for (Site& site : process_.sites) Mark(site);
    for (auto& [key, parts] : parts_) Finish(parts);
  }

 private:
  struct Parts {
    Pool pool;
    TimeSeries by_kind[3];  // Buffers, VMM handles, and mappings of those.
    double live[3] = {};
    std::vector<AddressRange> buffers;
    std::vector<AddressRange> blocks;
    std::map<uint64_t, size_t> by_size;
  };

  static size_t SortOf(const KindInfo& kind) {
    return kind.Is(Kind::kVmmHandle) ? 1 : kind.Is(Kind::kVmmMapping) ? 2 : 0;
  }

  Parts& PartsOf(const KindInfo* blocks, const std::string& held_by, int device) {
    Parts& parts = parts_[{blocks, blocks == nullptr ? held_by : "", device}];
    parts.pool.blocks = blocks;
    parts.pool.device = device;
    if (!held_by.empty()) parts.pool.held_by = held_by;
    return parts;
  }

  void AddBlockSite(format::SiteId number, const format::Site& site) {
    const KindInfo& kind = ledger_.KindOf(site);
    if (kind.pool == nullptr || !watched_.contains(kind.pool)) return;
    parts_of_sites_[number] = &PartsOf(&kind, "", site.device);
    if (!PoolInfoOf(kind).can_be_bypassed) return;
    const format::Frame* frame = ledger_.frames.Find(site.stack);
    while (frame != nullptr && !frame->IsPython()) frame = ledger_.frames.Find(frame->caller);
    if (frame == nullptr) return;
    const auto place = format::PythonLocation::Of(*frame);
    lines_with_blocks_.emplace(ledger_.String(place.file), place.line);
  }

  // The kind of the blocks that are seen to be cut from such buffers, or null.
  const KindInfo* BlocksIn(const OwningLibrary& held_by, const KindInfo& kind,
                           const AttributedStack& stack) const {
    if (held_by.type != OwningLibrary::kFrameworkCache || kind.Is(kOnHost) ||
        !watched_.contains(held_by.pool))
      return nullptr;
    const KindInfo* blocks = FindPool(held_by.pool);
    if (blocks == nullptr || !PoolInfoOf(*blocks).can_be_bypassed) return blocks;
    const auto line = std::ranges::find_if(stack.frames, [](const Frame* frame) { return IsPython(*frame); });
    return line != stack.frames.end() && lines_with_blocks_.contains({(*line)->file, (*line)->line})
               ? blocks
               : nullptr;
  }

  // Whether each tensor has a buffer of its own, so that nothing is hidden.
  bool IsTransparent(const OwningLibrary& held_by, const KindInfo& kind) const {
    if (kind.Is(kOnHost)) return false;
    const bool turned_off =
        held_by.turned_off_by == kNoCachingCommand && !ledger_.MetadataOf(format::kMetadataNoCaching).empty();
    return kind.Is(Kind::kAsyncMemory, Kind::kGraphMemory) || turned_off || watched_.contains(held_by.pool);
  }

  std::string WhyUnseen(const OwningLibrary& held_by) const {
    if (!ledger_.MetadataOf(format::kMetadataNoPools).empty()) return "--no-pools was given";
    const auto problem = problems_.find(held_by.pool);
    return problem != problems_.end() ? std::string(problem->second) : "none of its blocks were recorded";
  }

  void AddBufferSite(format::SiteId number, const format::Site& site) {
    const KindInfo& kind = ledger_.KindOf(site);
    if (!kind.Is(kOnDevice | kOnHost) || site.counters.created.Get() == 0) return;
    const ResolvedSite resolved = resolver_.Resolve(site, kind);
    const OwningLibrary& held_by = resolved.held_by;
    const KindInfo* blocks = BlocksIn(held_by, kind, resolved.stack);
    if (held_by.type != OwningLibrary::kFrameworkCache || (blocks == nullptr && IsTransparent(held_by, kind)))
      return;
    Parts& parts = PartsOf(blocks, held_by.name, kind.Is(kOnHost) ? -1 : site.device);
    if (blocks == nullptr && !kind.Is(kOnHost)) parts.pool.why_no_verdict = WhyUnseen(held_by);
    parts_of_sites_[number] = &parts;
    AddTo(parts.by_kind[SortOf(kind)], history_.Site(number).bytes);
  }

  void AddHandle(const format::Handle& handle) {
    const format::Site& site = ledger_.sites.slots[handle.site];
    const KindInfo& kind = ledger_.KindOf(site);
    const AddressRange range{handle.value, handle.bytes, kind.Is(Kind::kVmmMapping)};
    const bool has_address = range.mapped || (kind.Is(kPointer) && kind.Is(kOnDevice));
    Parts* parts = parts_of_sites_[handle.site];
    if (parts != nullptr && kind.pool != nullptr) return parts->blocks.push_back(range);
    if (has_address && has_pool_without_buffers_)
      all_buffers_[site.device].push_back({range.address, range.bytes, range.mapped, /*only_if_used=*/true});
    if (parts == nullptr) return;
    parts->live[SortOf(kind)] += static_cast<double>(handle.bytes);
    ++parts->by_size[handle.bytes];
    if (has_address) parts->buffers.push_back(range);
  }

  void Mark(Site& site) {
    site.serves_pool = BlocksIn(site.held_by, *site.kind, site.stack) != nullptr;
    if (site.kind->pool == nullptr || !watched_.contains(site.kind->pool)) return;
    site.own_use = OwnUseOf(site.stack, *site.kind);
    site.operation = BackwardOperationOf(site.stack);
    if (site.own_use != nullptr && site.totals.bytes != 0)
      PartsOf(site.kind, "", site.device).pool.own_uses[site.own_use->title] += site.totals.bytes;
  }

  // Without addresses it is not known which of the cache's buffers hold the blocks, only that they do.
  void LendWithoutAddresses(const Pool& pool) {
    auto left = static_cast<uint64_t>(pool.used.latest);
    for (Site& site : process_.sites) {
      if (!site.serves_pool || site.device != pool.device || site.held_by.name != pool.held_by) continue;
      const uint64_t lent = std::min(left, site.totals.footprint);
      site.totals.footprint -= lent;
      site.totals.lent_bytes += lent;
      left -= lent;
    }
  }

  // The preload records a new peak only once it beats the last by a margin. So the blocks that it listed at a
  // failure, a sample, or those that are alive now can come to a little more.
  void AddPeak(Pool& pool) const {
    for (const format::PoolSnapshot* snapshot : snapshots_) {
      if (snapshot->device != pool.device || FindPool(ledger_.String(snapshot->kind)) != pool.blocks)
        continue;
      const uint64_t bytes = BytesOfBlocks(*snapshot);
      if (bytes > (pool.peak ? pool.peak->bytes : 0))
        pool.peak = {snapshot->time_us, bytes, stacks_.ReadByBytes(snapshot->holders)};
    }
    if (!pool.peak) return;
    const auto seen = static_cast<uint64_t>(std::max(Highest(pool.used), pool.used.latest));
    pool.peak->bytes = std::max(pool.peak->bytes, seen);
  }

  void AddBlocks(Parts& parts) {
    Pool& pool = parts.pool;
    const PoolInfo& info = PoolInfoOf(*pool.blocks);
    const std::pair<std::string, int> key(pool.blocks->pool, pool.device);
    pool.grows_on_demand = info.grows_on_demand;
    if (history_.kinds.contains(key)) pool.used = history_.kinds.at(key).bytes;
    if (history_.pool_other_use.contains(key)) pool.other_use = history_.pool_other_use.at(key);
    if (history_.pool_largest_free.contains(key) && history_.pool_largest_free.at(key).latest > 0)
      pool.largest_free = static_cast<uint64_t>(history_.pool_largest_free.at(key).latest);
    pool.used.latest = 0;
    for (const AddressRange& block : parts.blocks) pool.used.latest += static_cast<double>(block.bytes);
    AddPeak(pool);
    if (history_.pool_reserved.contains(key)) pool.reserved = history_.pool_reserved.at(key);
    // After attaching, the older buffers and blocks are not known, and so neither are the gaps.
    if (!info.has_addresses || process_.attached) return LendWithoutAddresses(pool);
    // Without buffers of its own, it lies in those of the program or of another pool.
    MapSegments(pool.held_by.empty() ? all_buffers_[pool.device] : parts.buffers, std::move(parts.blocks),
                pool);
    if (!pool.held_by.empty()) return;
    for (const Segment& segment : pool.segments) pool.reserved.latest += static_cast<double>(segment.bytes);
  }

  void Finish(Parts& parts) {
    Pool& pool = parts.pool;
    pool.reserved = parts.by_kind[0];
    AddTo(pool.reserved, std::ranges::max(std::span(parts.by_kind).subspan(1), {}, Highest));
    pool.reserved.latest = parts.live[0] + std::max(parts.live[1], parts.live[2]);
    // A cache of whole buffers has only as many of one size as were ever in use at once.
    pool.may_have_piled_up =
        pool.device >= 0 || parts.by_size.empty() ||
        std::ranges::any_of(parts.by_size, [](const auto& size) { return size.second > kMinKeptHandles; });
    if (pool.blocks != nullptr) AddBlocks(parts);
    process_.pools.push_back(std::move(pool));
  }

  const Ledger& ledger_;
  const History& history_;
  const StackReader& stacks_;
  Process& process_;
  SiteResolver resolver_;
  const std::vector<const format::PoolSnapshot*> snapshots_ = LatestSnapshots(ledger_);
  std::set<std::string_view> watched_;
  std::map<std::string_view, std::string_view> problems_;
  std::set<std::pair<std::string_view, int>> lines_with_blocks_;
  std::map<std::tuple<const KindInfo*, std::string, int>, Parts> parts_;
  std::vector<Parts*> parts_of_sites_;
  bool has_pool_without_buffers_ = false;
  std::map<int, std::vector<AddressRange>> all_buffers_;
};

}  // namespace

void CollectPools(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                  Process& process) {
  if (!absl::SimpleAtoi(ledger.LastMetadata(format::kMetadataPoolsWarm), &process.pools_warm_us))
    process.pools_warm_us = 0;
  PoolCollector(ledger, history, stacks, known, process).Run();
}

void TreatBlocksAsUnreleased(Process& process) {
  for (Site& site : process.sites) {
    if (site.kind->pool == nullptr || site.status != Status::kHeld || site.own_use != nullptr ||
        site.held_by.type == OwningLibrary::kProgram)
      continue;
    site.status = Status::kUnreleased;
    site.held_by = {};
  }
}

}  // namespace cudaledger::analyzer

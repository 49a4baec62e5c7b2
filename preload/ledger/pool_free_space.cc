// Lays a pool's blocks over the buffers that they were cut from, to see the gaps between them.
#include "preload/base/top_n.h"
#include "preload/ledger/pools.h"

namespace cudaledger::preload {
namespace {

using Entry = format::PoolSnapshot::Entry;

struct Range {
  uint64_t start;
  uint64_t end;
  format::SiteId site;
  bool mapped;
};

// A pool that maps its memory piece by piece can place a block across adjacent pieces.
std::span<const Range> Segments(PrivateVector<Range>& buffers) {
  std::ranges::sort(buffers, {}, &Range::start);
  size_t count = 0;
  for (const Range& buffer : buffers) {
    if (count != 0 && buffer.mapped && buffers[count - 1].mapped && buffers[count - 1].end == buffer.start) {
      buffers[count - 1].end = buffer.end;
    } else {
      buffers[count++] = buffer;
    }
  }
  return {buffers.begin(), count};
}

void AddSegment(const Range& segment, std::span<const Range> blocks, FlatMap<Key, Entry>& pins,
                uint64_t& largest) {
  uint64_t free = 0;
  uint64_t at = segment.start;
  const auto gap_until = [&](uint64_t address) {
    free += std::max(address, at) - at;
    largest = std::max(largest, std::max(address, at) - at);
  };
  for (const Range& block : blocks) {
    gap_until(block.start);
    at = std::max(at, block.end);
  }
  gap_until(segment.end);
  for (const Range& block : free == 0 ? blocks.first(0) : blocks) {
    if (Entry* pin = pins.Insert({block.site}))
      *pin = {block.site, pin->count + 1, pin->bytes + free / blocks.size()};
  }
}

}  // namespace

void DescribeFreeSpace(Sites& sites, Handles& handles, Kind kind, format::PoolSnapshot& snapshot) {
  PrivateVector<Range> blocks;
  PrivateVector<Range> buffers;
  bool whole = true;
  handles.VisitAll([&](uint32_t slot) {
    const format::Handle& handle = handles[slot];
    const Kind own = sites.KindOf(handle.site);
    const Range range{handle.value, handle.value + handle.bytes, handle.site, own == Kind::kVmmMapping};
    if (sites[handle.site].device != snapshot.device) return;
    if (own == kind) whole &= blocks.Push(range);
    if (range.mapped || (Info(own).Is(kPointer) && Info(own).Is(kOnDevice))) whole &= buffers.Push(range);
  });
  std::ranges::sort(blocks, {}, &Range::start);
  FlatMap<Key, Entry> pins;
  for (const Range& segment : whole ? Segments(buffers) : std::span<const Range>()) {
    const Range* first = std::ranges::lower_bound(blocks, segment.start, {}, &Range::start);
    const Range* end = std::ranges::lower_bound(blocks, segment.end, {}, &Range::start);
    if (first != end) AddSegment(segment, {first, end}, pins, snapshot.largest_free_bytes);
  }
  pins.ForEach([&](const Key&, const Entry& pin) { KeepLargest(snapshot.pins, pin, &Entry::bytes); });
  pins.Clear();
  blocks.Free();
  buffers.Free();
}

}  // namespace cudaledger::preload

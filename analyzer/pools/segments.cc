// Sorts buffers and blocks by address, and walks both.
#include "analyzer/pools/segments.h"

namespace cudaledger::analyzer {
namespace {

std::vector<AddressRange> Joined(std::vector<AddressRange> buffers) {
  std::ranges::sort(buffers, {}, &AddressRange::address);
  std::vector<AddressRange> joined;
  for (const AddressRange& buffer : buffers) {
    if (!joined.empty() && buffer.mapped && joined.back().mapped &&
        joined.back().address + joined.back().bytes == buffer.address) {
      joined.back().bytes += buffer.bytes;
    } else {
      joined.push_back(buffer);
    }
  }
  return joined;
}

}  // namespace

void MapSegments(std::vector<AddressRange> buffers, std::vector<AddressRange> blocks, Pool& pool) {
  std::ranges::sort(blocks, {}, &AddressRange::address);
  uint64_t largest = 0;
  for (const AddressRange& buffer : Joined(std::move(buffers))) {
    Segment segment{buffer.address, buffer.bytes, {}};
    uint64_t at = 0;
    uint64_t gap = 0;
    for (auto block = std::ranges::lower_bound(blocks, buffer.address, {}, &AddressRange::address);
         block != blocks.end() && block->address - buffer.address < buffer.bytes; ++block) {
      const uint64_t offset = std::max(block->address - buffer.address, at);
      if (segment.used.empty() || offset != at) segment.used.push_back({offset, 0});
      gap = std::max(gap, offset - at);
      at = offset + std::min(block->bytes, buffer.bytes - offset);
      segment.used.back().bytes += at - offset;
    }
    if (segment.used.empty() && buffer.only_if_used) continue;
    largest = std::max({largest, gap, buffer.bytes - at});
    pool.segments.push_back(std::move(segment));
  }
  if (!pool.segments.empty()) pool.largest_free = largest;
}

}  // namespace cudaledger::analyzer

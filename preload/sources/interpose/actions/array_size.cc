// Bits per element for each array format, and the sum over mipmap levels.
#include "preload/sources/interpose/actions/array_size.h"

#include <algorithm>
#include <iterator>

#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"
#include "preload/core/tracking_gaps.h"

namespace cudaledger::preload {
namespace {

enum Layout : uint8_t { kPerChannel, kPerElement, kBlocksOf16 };

// By number, since older headers lack many of the names.
struct Formats {
  unsigned first;
  unsigned last;
  unsigned bits;
  Layout layout;
};
// clang-format off
constexpr Formats kFormats[] = {
    {0x01, 0x01, 8, kPerChannel}, {0x02, 0x02, 16, kPerChannel}, {0x03, 0x03, 32, kPerChannel},  // Unsigned
    {0x08, 0x08, 8, kPerChannel}, {0x09, 0x09, 16, kPerChannel}, {0x0A, 0x0A, 32, kPerChannel},  // Signed
    {0x10, 0x10, 16, kPerChannel}, {0x20, 0x20, 32, kPerChannel},  // Half, float
    {0xC0, 0xC2, 8, kPerChannel}, {0xC3, 0xC5, 16, kPerChannel},   // UNORM
    {0xC6, 0xC8, 8, kPerChannel}, {0xC9, 0xCB, 16, kPerChannel},   // SNORM
    {0x50, 0x50, 32, kPerElement},                                 // 10-10-10-2
    {0x91, 0x92, 4, kBlocksOf16}, {0x93, 0x96, 8, kBlocksOf16},    // BC1; BC2, BC3
    {0x97, 0x98, 4, kBlocksOf16}, {0x99, 0x9E, 8, kBlocksOf16},    // BC4; BC5 to BC7
    {0xB0, 0xB0, 12, kPerElement},                                 // NV12
    {0x9F, 0x9F, 24, kPerElement}, {0xA1, 0xA1, 24, kPerElement},  // P010; P016
    {0xA2, 0xA2, 16, kPerElement}, {0xA3, 0xA4, 32, kPerElement},  // NV16; P210, P216
    {0xA5, 0xA5, 16, kPerElement}, {0xA6, 0xA9, 32, kPerElement},  // YUY2; Y210, Y216, AYUV, Y410
    {0xB1, 0xB1, 64, kPerElement},                                 // Y416
    {0xB2, 0xB2, 24, kPerElement}, {0xB3, 0xB3, 48, kPerElement},  // Planar 4:4:4
    {0xB4, 0xB4, 24, kPerElement}, {0xB5, 0xB5, 48, kPerElement},  // Semi-planar 4:4:4
    // YUV formats that are named by their layout. Where a row has two, they have 8 and 16 bits a sample.
    {0x51, 0x51, 16, kPerElement},                                 // Packed 4:2:2
    {0x52, 0x52, 32, kPerElement},                                 // Packed 4:4:4, with a fourth channel
    {0x53, 0x53, 12, kPerElement}, {0x54, 0x54, 24, kPerElement},  // Semi-planar 4:2:0
    {0x55, 0x55, 16, kPerElement}, {0x56, 0x56, 32, kPerElement},  // Semi-planar 4:2:2
    {0x57, 0x57, 24, kPerElement}, {0x58, 0x58, 48, kPerElement},  // Semi-planar 4:4:4
    {0x59, 0x59, 12, kPerElement}, {0x5A, 0x5A, 24, kPerElement},  // Planar 4:2:0
    {0x5B, 0x5B, 16, kPerElement}, {0x5C, 0x5C, 32, kPerElement},  // Planar 4:2:2
    {0x5D, 0x5D, 24, kPerElement}, {0x5E, 0x5E, 48, kPerElement},  // Planar 4:4:4
};
// clang-format on

void NoteUnknownFormat(unsigned code) {
  const ErrnoSaver keep;
  NoteGap(format::TrackingGap::kUnknownVariant,
          Text<64>().Format("array format 0x%02x, counted as 0 bytes", code).view());
}

}  // namespace

uint64_t SizeOf(const CUDA_ARRAY3D_DESCRIPTOR& array, unsigned levels) {
  if ((array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  const auto code = static_cast<unsigned>(array.Format);
  const auto* format = std::ranges::find_if(
      kFormats, [&](const Formats& row) { return row.first <= code && code <= row.last; });
  if (format == std::end(kFormats)) {
    NoteUnknownFormat(code);
    return 0;
  }
  const uint64_t bits = format->bits * (format->layout == kPerChannel ? array.NumChannels : 1);
  const bool depth_is_layers = (array.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  const uint64_t unit = format->layout == kBlocksOf16 ? 4 : 1;

  uint64_t total = 0;
  for (unsigned level = 0; level < std::max(levels, 1U); ++level) {
    const auto halved = [&](uint64_t size) { return std::max<uint64_t>(size >> level, 1); };
    const auto padded = [&](uint64_t size) { return (halved(size) + unit - 1) / unit * unit; };
    const uint64_t depth = depth_is_layers ? std::max<uint64_t>(array.Depth, 1) : halved(array.Depth);
    total += padded(array.Width) * padded(array.Height) * depth * bits / 8;
    // The driver stops at a single element, however many levels were asked for.
    if (halved(array.Width) * halved(array.Height) * (depth_is_layers ? 1 : depth) == 1) break;
  }
  return total;
}

uint64_t SizeOf(const CUDA_ARRAY_DESCRIPTOR& array) {
  return SizeOf(CUDA_ARRAY3D_DESCRIPTOR{array.Width, array.Height, 0, array.Format, array.NumChannels, 0});
}

}  // namespace cudaledger::preload

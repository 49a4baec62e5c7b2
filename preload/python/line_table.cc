// Decodes the three formats that CPython's line tables have had.
#include "preload/python/line_table.h"

namespace cudaledger::preload::python {
namespace {

using Table = std::span<const uint8_t>;

// Pairs of increments, to the offset and to the line that starts there.
int64_t FromIncrements(Table table, int64_t line, int64_t offset) {
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    offset -= table[at];
    if (offset < 0) return line;
    line += static_cast<int8_t>(table[at + 1]);
  }
  return line;
}

// Pairs of a range's length and the increment to its line.
int64_t FromRanges(Table table, int64_t line, int64_t offset) {
  constexpr uint8_t kNoLine = 0x80;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    const bool has_line = table[at + 1] != kNoLine;
    if (has_line) line += static_cast<int8_t>(table[at + 1]);
    offset -= table[at];
    if (offset < 0) return has_line ? line : 0;
  }
  return 0;
}

// Six bits to a byte, the low ones first; the number's lowest bit is its sign.
int64_t SignedNumber(Table table, size_t at) {
  uint64_t value = 0;
  for (unsigned shift = 0; at < table.size() && shift < 36; shift += 6, ++at) {
    value |= uint64_t{table[at] & 0x3FU} << shift;
    if ((table[at] & 0x40) == 0) break;
  }
  const auto magnitude = static_cast<int64_t>(value >> 1);
  return (value & 1) != 0 ? -magnitude : magnitude;
}

// An entry's first byte alone has the top bit set. It holds the form, and a length in two-byte units.
int64_t FromLocations(Table table, int64_t line, int64_t offset) {
  enum Form : uint8_t { kSameLine = 10, kNoColumns = 13, kLong = 14, kNoLine = 15 };
  for (size_t at = 0; at < table.size();) {
    const int form = table[at] >> 3 & 0xF;
    offset -= 2 * (int64_t{table[at] & 7} + 1);
    if (form == kNoColumns || form == kLong) line += SignedNumber(table, at + 1);
    if (form > kSameLine && form < kNoColumns) line += form - kSameLine;
    for (++at; at < table.size() && table[at] < 0x80;) ++at;
    if (offset < 0) return form == kNoLine ? 0 : line;
  }
  return 0;
}

}  // namespace

int64_t LineAt(LineFormat format, Table table, int first_line, int64_t offset) {
  if (offset < 0) return first_line;
  if (format == LineFormat::kIncrements) return FromIncrements(table, first_line, offset);
  return (format == LineFormat::kRanges ? FromRanges : FromLocations)(table, first_line, offset);
}

}  // namespace cudaledger::preload::python

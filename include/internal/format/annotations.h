// The records of what a program says about itself through the C API. They hold their texts, and their slots
// are reused, so that a name for each request does not make the ledger grow.
#pragma once

#include <algorithm>
#include <string_view>

#include "format/records.h"

namespace cudaledger::format {

// Cut to fit, at a whole UTF-8 character, and padded with zeros.
template <size_t kSize>
struct FixedText {
  void Assign(std::string_view text) {
    size_t length = std::min(text.size(), kSize);
    while (length != 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
    std::fill(std::copy_n(text.data(), length, bytes), std::end(bytes), '\0');
  }
  std::string_view view() const { return {bytes, strnlen(bytes, kSize)}; }

  char bytes[kSize];
};

// What was said about one handle. It stays when the handle goes, until the handle's slot is labelled again.
struct Label {
  static constexpr char kTable[] = "labels";
  // No later handle in the slot has the same time.
  bool Fits(const Handle& handle) const {
    return handle.value == value && handle.time_and_flag == time_and_flag;
  }

  uint32_t checksum;
  uint32_t slot;
  uint64_t value;
  uint64_t time_and_flag;
  uint32_t kept;
  StringId reason;
  FixedText<96> name;
};

// Handles made before it have an earlier time, and those made after it do not.
struct Checkpoint {
  static constexpr char kTable[] = "checkpoints";
  uint32_t checksum;
  uint32_t order;
  uint64_t time_us;
  FixedText<240> name;
};

// Lets a report that begins at a checkpoint leave out a site whose reclaimed handles are all older.
struct ReclaimTime {
  static constexpr char kTable[] = "reclaims";
  uint32_t checksum;
  SiteId site;
  struct Counters {
    Counter newest_created_us;
  } counters;
};

}  // namespace cudaledger::format

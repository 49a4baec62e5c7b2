// What changed between two reports, by site and by blamed line.
#pragma once

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

enum class MatchedBy : uint8_t { kNothing, kId, kFingerprint };

// What some sites held on each side.
struct Delta {
  enum Direction : uint8_t { kNew, kLarger, kSmaller, kGone, kSame };
  static constexpr const char* kNames[] = {"new", "larger", "smaller", "gone", "unchanged"};

  void Add(const Delta& other);
  // Larger if either the count or the bytes are.
  Direction direction() const;
  bool rose() const { return direction() <= kLarger; }
  double count() const;
  double bytes() const;  // With what is owned.

  Totals before;
  Totals after;
  bool rough = false;  // A side is what a site reached before a clean-up, so small differences mean nothing.
};

struct SiteChange {
  // The later one if there is one.
  const Site& site() const { return after != nullptr ? *after : *before; }

  const Site* before = nullptr;
  const Site* after = nullptr;
  MatchedBy matched_by = MatchedBy::kNothing;
  bool uncertain = false;  // It did not rise, but could be a new leak in place of one that was fixed.
  Delta delta;
};

// The sites of one kind and status that blame one line.
struct LineChange {
  std::vector<SiteChange> sites;  // Those that changed most come first.
  Delta delta;
  bool explained = false;  // It is the same memory as that of another line, which changed in the same way.
};

// The measured memory of one device, or of the host.
struct MemoryChange {
  int device = -1;
  double before = 0;
  double after = 0;
};

// The processes of each side are taken together. It points into both reports.
struct Changes {
  const Report* before = nullptr;
  const Report* after = nullptr;
  // What rose comes first, then what fell, then the rest.
  std::vector<LineChange> lines;
  // Only what was measured in every process that has a breakdown of it, on both sides.
  std::vector<MemoryChange> memory;
  size_t suppressed = 0;
  size_t uncertain = 0;
  // Sites without names may be one site in two builds.
  bool nameless_unmatched = false;
  // Only if both sides are of the same processes; negative if they were given in the wrong order.
  std::optional<double> elapsed_seconds;
};

// Whether the side has neither handles nor bytes.
inline bool IsEmpty(const Totals& totals) {
  return totals.count == 0 && totals.bytes + totals.owned_bytes == 0;
}

}  // namespace cudaledger::analyzer

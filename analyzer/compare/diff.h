// What changed between two reports, by site and by blamed line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/matching.h"

namespace cudaledger::analyzer {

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
  Match::By matched_by = Match::kNothing;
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
  // Only what was measured in every process that has an account of it, on both sides.
  std::vector<MemoryChange> memory;
  size_t suppressed = 0;
  size_t uncertain = 0;
  // Sites without names may be one site in two builds.
  bool nameless_unmatched = false;
  // Only if both sides are of the same processes; negative if they were given in the wrong order.
  std::optional<double> elapsed_seconds;
};

Changes Compare(const Report& before, const Report& after);

// How many calls of all the processes were misuse, or else failed creates.
uint64_t CountErrors(const Report& report, bool misuse);

// Whether --error-exitcode applies: a finding rose, there is more of an error, or a side is incomplete.
bool Fails(const Changes& changes, const std::vector<std::string>& fail_on);

}  // namespace cudaledger::analyzer

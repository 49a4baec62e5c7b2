// Tells which sites of one report are which of another, also across a rebuild.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/findings/report.h"

namespace cudaledger {

// What matching goes by. It holds plain values, so that it can come from a JSON report too.
struct SiteKey {
  uint64_t id = 0;
  uint64_t fingerprint = 0;  // 0 if the blamed function has no name, and so it would fit any site.
  int device = -1;
  bool reclaimed = false;
  uint64_t builds = 0;  // A hash of the builds in its stack; 0 if unknown.
  std::string api;
  std::vector<int> lines;  // Of the user's frames, the blamed one first.
  uint64_t bytes_each = 0;
};

SiteKey KeyOf(const Site& site);

// Sites that are the same place in the program, by their numbers on each side. One side may be empty.
struct Match {
  enum By : uint8_t { kNothing, kId, kFingerprint };

  By by = kNothing;
  std::vector<size_t> before;
  std::vector<size_t> after;
};

// Every site is in exactly one match.
std::vector<Match> MatchSites(const std::vector<SiteKey>& before, const std::vector<SiteKey>& after);

}  // namespace cudaledger

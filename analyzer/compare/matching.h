// Tells which sites of one report are which of another, also across a rebuild.
#pragma once

#include "analyzer/model/diff.h"
#include "analyzer/symbols/line_hashes.h"

namespace cudaledger::analyzer {

// One frame of a call path.
struct PathStep {
  uint64_t name = 0;     // Of its function and file, or else of its module.
  bool named = false;    // Whether its function has a name.
  int64_t position = 0;  // Its line, or else its offset.
  uint64_t offset = 0;   // 0 in Python.
  uint64_t line_hash = 0;
  const LineHashes* source = nullptr;  // Its file, as it is on this side.
};

PathStep StepAt(std::string_view function, std::string_view file, int line, std::string_view module,
                uint64_t offset);
std::vector<PathStep> StepsOf(const AttributedStack& stack);

// What matching goes by. It holds plain values, so that it can come from a JSON report too.
struct SiteKey {
  SiteHash id = {};
  Fingerprint fingerprint = {};  // 0 if the blamed function has no name, and so it would fit any site.
  int device = -1;
  bool reclaimed = false;
  uint64_t builds = 0;  // A hash of the builds in its stack; 0 if unknown.
  std::string api;
  std::vector<PathStep> path;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

SiteKey KeyOf(const Site& site);

// Sites that are the same place in the program, by their numbers on each side. One side may be empty.
struct Match {
  MatchedBy by = MatchedBy::kNothing;
  std::vector<size_t> before;
  std::vector<size_t> after;
  bool uncertain = false;  // It could as well be another call in the same functions.
};

// Every site is in exactly one match.
std::vector<Match> MatchSites(const std::vector<SiteKey>& before, const std::vector<SiteKey>& after);

}  // namespace cudaledger::analyzer

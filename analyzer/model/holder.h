// What still points to a site's handles, as a search of the program's memory found it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/holders.h"

namespace cudaledger::analyzer {

struct Holder {
  // In the order of format::Holding's enumerations. No holder has one of the first two types.
  static constexpr const char* kTypeNames[] = {
      "",      "",        "python", "garbage_cycle", "outside_python", "global", "thread_local",
      "stack", "mapping", "driver", "other"};
  static constexpr const char* kCauseNames[] = {
      "", "autograd_graph", "view", "traceback", "functools_cache", "hook", "generator"};

  format::Holding::Type type = format::Holding::kElsewhere;
  format::Holding::Cause cause = format::Holding::kNoCause;
  std::string path;
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t time_us = 0;  // Of the search.
  // For Python: the file of the variable, and the container on the path that gathers the handles.
  std::string file = {};
  std::string container = {};
  uint64_t container_size = 0;
};

// Sums those with one path, and puts the most bytes first.
void MergeHolders(std::vector<Holder>& holders);

// The latest search.
struct HolderSearch {
  static constexpr const char* kTriggerNames[] = {"exit", "out_of_memory", "request"};

  format::Search::Trigger trigger = format::Search::kExit;
  uint64_t time_us = 0;
  uint64_t pause_us = 0;
  uint64_t duration_us = 0;
  bool python = false;
  bool native = false;
  std::string python_problem;
  std::string native_problem;
};

}  // namespace cudaledger::analyzer

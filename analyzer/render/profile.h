// What the formats that are made of weighted stacks have in common.
#pragma once

#include <span>

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

// Innermost first. The runtime's own frames are left out, since the call's name stands for them.
inline std::span<const Frame* const> CallersOf(const Origin& origin) {
  return std::span(origin.frames).subspan(std::min(origin.runtime_frames, origin.blame));
}

// The bytes that a site adds to a profile, in which none may count twice.
inline uint64_t WeightOf(const Site& site) {
  return site.reclaimed ? site.totals.bytes : site.totals.footprint;
}

}  // namespace cudaledger::analyzer

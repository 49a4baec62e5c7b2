// What growth costs in memory, and how long until that runs out.
#pragma once

#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// What one handle takes beyond the bytes asked for. These are means measured on an H100 with driver 580,
// so whatever is derived from them is an estimate.
Cost TypicalCost(const KindInfo& kind);

// The driver takes memory in granules. It packs the buffers that fit in one, at a smaller alignment.
bool IsRounded(const KindInfo& kind);
double Rounded(double bytes);

// Per second, with its side effects.
Cost RateOf(const KindInfo& kind, const Totals& totals, const Growth& growth);

// The first limit that this rate reaches, if it held over the buckets [first, end). Nothing if that is too
// far off to matter, or to be told from so short a rise.
std::optional<Forecast> ForecastOf(const History& history, int device, Cost per_second, size_t first_bucket,
                                   size_t end_bucket);

// Once memory has run out, there is nothing left to foretell.
void DropForecastsAfterFailure(Process& process);

}  // namespace cudaledger::analyzer

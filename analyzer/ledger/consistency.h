// Makes the tables of a ledger agree with each other, once each has been read.
#pragma once

#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

// Empties records that mention what is not there, and returns their number. Afterwards every stack ends.
size_t DropDangling(Ledger& ledger);

// Afterwards a site's counters are its totals.
void AddThreadCounters(Ledger& ledger);

// Zeroed bytes look like empty slots, but the sites' totals still count them. Each thread can be ahead of
// the records by one call.
size_t CountVanished(const Ledger& ledger);

// During a read, a handle may be released from a slot already read, and its value given to a later one.
void DropOutdated(Ledger& ledger);

}  // namespace cudaledger::analyzer

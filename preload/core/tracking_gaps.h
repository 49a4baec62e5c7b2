// Tracking gaps and metadata, which may be found before there is a ledger to take them.
#pragma once

#include <string_view>

#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

void NoteGap(format::TrackingGap gap, std::string_view detail);
// For a gap that this process's children do not share. Takes no lock.
void NoteOwnGap(format::TrackingGap gap);
void NoteMetadata(const char* key, std::string_view value);

// Notes loaded libraries that take GPU memory outside CUDA.
void NoteOutsideLibraries();

// Writes what was noted earlier, also by a parent before it forked, into a new ledger.
void FlushEarlyNotes(Ledger& ledger);

// Null if no call is known to have been missed.
const char* WhyIncomplete();

// Prints why tracking is incomplete.
void WarnAboutGap(Ledger& ledger);

}  // namespace cudaledger::preload

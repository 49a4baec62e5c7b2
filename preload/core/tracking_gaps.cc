// A small list of notes that needs no lock, and so survives fork.
#include "preload/core/tracking_gaps.h"

#include <bit>

#include "catalog/libraries.h"
#include "preload/base/console.h"
#include "preload/core/ledger_access.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload {
namespace {

struct Note {
  std::atomic<const char*> key;  // Set last.
  Text<256> value;
};

// Past this, gaps still count, without their details.
constexpr size_t kMaxNotes = 32;
Note notes[kMaxNotes];
std::atomic<size_t> note_count{0};
std::atomic<uint32_t> noted_gaps{0};

void Keep(const char* key, std::string_view value) {
  for (const Note& note : notes) {
    if (note.key == key && note.value.view() == First(value, 255)) return;
  }
  const size_t number = note_count < kMaxNotes ? note_count++ : kMaxNotes;
  if (number >= kMaxNotes) return;
  notes[number].value.Assign(value);
  notes[number].key = key;
}

void FlushNow() {
  if (InsideLedger()) {
    if (Ledger* ledger = CurrentLedger()) FlushEarlyNotes(*ledger);
  } else if (const LedgerAccess access(LedgerAccess::kIfOpen); access) {
    FlushEarlyNotes(access.ledger());
  }
}

}  // namespace

void NoteGap(format::TrackingGap gap, std::string_view detail) {
  Keep(format::kTrackingGaps[static_cast<size_t>(gap)].name, detail);
  noted_gaps |= 1U << static_cast<unsigned>(gap);
  FlushNow();
}

void NoteOwnGap(format::TrackingGap gap) {
  if (CurrentLedger() == nullptr) noted_gaps |= 1U << static_cast<unsigned>(gap);
  // Asked again, since another thread may have opened it meanwhile.
  if (Ledger* ledger = CurrentLedger()) ledger->file.NoteGap(gap);
}

void NoteMetadata(const char* key, std::string_view value) {
  Keep(key, value);
  FlushNow();
}

void NoteOutsideLibraries() {
  PrivateVector<Text<64>> names;
  ForEachObject([&](const LoadedObject& object) {
    const std::string_view file = BaseName(object.name);
    if (FindLibrary(file, Library::kOutsideCuda) != nullptr)
      static_cast<void>(names.Push(Text<64>().Assign(LibraryName(file))));
    return false;
  });
  for (const Text<64>& name : names) NoteMetadata(format::kMetadataOutsideLibrary, name.view());
  names.Free();
}

void FlushEarlyNotes(Ledger& ledger) {
  for (const Note& note : notes) {
    if (const char* key = note.key) ledger.strings.AddMetadata(key, note.value.view());
  }
  for (uint32_t left = noted_gaps; left != 0; left &= left - 1) {
    ledger.file.NoteGap(static_cast<format::TrackingGap>(std::countr_zero(left)));
  }
}

const char* WhyIncomplete() {
  const Ledger* ledger = CurrentLedger();
  const uint32_t gaps = noted_gaps | (ledger == nullptr ? 0 : ledger->file.gaps());
  return gaps == 0 ? nullptr : format::kTrackingGaps[std::countr_zero(gaps)].cause;
}

void WarnAboutGap(Ledger& ledger) {
  const auto gap = static_cast<size_t>(std::countr_zero(ledger.file.gaps()));
  const char* detail = "";
  for (const Note& note : notes) {
    if (note.key == format::kTrackingGaps[gap].name && *detail == '\0') detail = note.value.c_str();
  }
  if (static_cast<format::TrackingGap>(gap) == format::TrackingGap::kCannotGrow) {
    detail = strerror(ledger.file.growth_error());
    ledger.strings.AddMetadata(format::kTrackingGaps[gap].name, detail);
  }
  PrintLine("cudaledger: warning: tracking is incomplete: %s%s%s%s", format::kTrackingGaps[gap].cause,
            *detail != '\0' ? " (" : "", detail, *detail != '\0' ? ")" : "");
}

}  // namespace cudaledger::preload

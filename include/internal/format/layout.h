// The outline of a ledger file: one header block, then blocks that each hold part of one table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "format/checksum.h"
#include "format/job_info.h"

namespace cudaledger::format {

inline constexpr char kMagic[16] = "cudaledger\r\n\x1a\n";
inline constexpr char kExtension[] = ".ledger";
inline constexpr uint32_t kVersion = 1;
inline constexpr uint32_t kBlockSize = 16 * 1024;

// Fixed when the ledger is made.
struct Identity {
  uint32_t checksum;
  uint32_t pid;
  uint32_t writer_version;
  uint32_t block_size;
  uint64_t start_unix_us;  // Every other time is in microseconds since this one.
  uint64_t run_id;         // Shared by the processes of one run or job; 0 if there is none.
  uint64_t inode;          // Tells the file that the process maps from a copy of it.
  char boot_id[40];
  char host[72];
};

enum class ExitKind : uint8_t { kNone, kExit, kExec, kSignal, kStoppedRecording };

// Why calls may have been missed. Each is a bit of Status::gaps, and its name is the key of metadata
// that give details.
enum class TrackingGap : uint8_t {
  kSizeLimit,
  kCannotGrow,
  kOutOfMemory,
  kInterrupted,
  kUnknownVariant,
  kTooManyLibraryCopies,
  kBypassed,
  kDriverUnseen,
  kStalled,
  kAbandonedCall,
  kNotTakenOver,
};
struct TrackingGapInfo {
  const char* name;
  const char* cause;
};
inline constexpr TrackingGapInfo kTrackingGaps[] = {
    {"size_limit", "the ledger reached its size limit, CUDALEDGER_MAX_SIZE; later handles are only counted"},
    {"cannot_grow", "the ledger's file could not grow; later handles are only counted"},
    {"out_of_memory", "cudaledger ran out of memory"},
    {"interrupted", "a signal handler called CUDA or exit while cudaledger was recording another call"},
    {"unknown_variant", "the program uses a version of a CUDA call that cudaledger does not know"},
    {"too_many_providers", "too many copies of one CUDA library are loaded"},
    {"bypassed", "a library calls CUDA past the preload, as one loaded with RTLD_DEEPBIND does"},
    {"driver_unseen", "the CUDA driver was started, but cudaledger saw no call to it"},
    {"stalled",
     "a thread was held up inside cudaledger, as by a stalled disk, so other threads' creates and releases "
     "were passed on unrecorded"},
    {"abandoned_call",
     "the program left a CUDA call by longjmp, an exception or cancellation, so what that call made or "
     "released is not known"},
    {"not_taken_over",
     "the program keeps the address of a CUDA function where attaching cannot replace it, so calls through "
     "that address are missed"},
};

struct Status {
  Counter blocks;  // In use, the header's included. A shorter file was cut.
  Counter ending;  // An ExitKind, written after the next two.
  Counter code;    // The exit status or the signal.
  Counter end_us;
  Counter gaps;
  Counter unrecorded_creates;  // Handles for which there was no room.
  Counter unmatched_releases;  // Successful releases of handles that had no record.
};

struct Header {
  char magic[16];
  uint32_t min_reader_version;
  uint32_t min_reader_version_inverted;  // So that damage is not mistaken for a newer format.
  Identity identity;
  Status status;
  JobInfo job_info;       // Zeros in the first ledgers of version 1.
  Counter file_size;      // With the room allocated ahead, where symbols may be saved; or 0.
  Counter pid_namespace;  // The inode of the namespace in which `identity.pid` counts; or 0.
  Counter has_forked;     // 1 if children may have a private mapping of this file.
};

// Opens every block but the first. Record `first + i` of the table is at
// sizeof(BlockHeader) + i * record_size, as many as fit. Record 0 of a table stands for "none".
struct BlockHeader {
  uint32_t checksum;
  uint32_t first;
  uint32_t record_size;
  uint32_t checksummed_size;  // A record is this many checksummed bytes, then counters.
  char table[48];
};
static_assert(sizeof(BlockHeader) == 64);
inline constexpr size_t kBlockPayload = kBlockSize - sizeof(BlockHeader);

// The "strings" table has 8-byte records. A string is this header and its bytes, padded with zeros to
// whole records, all under one checksum and in one block. It is known by the number of its first record.
struct StringHeader {
  static constexpr char kTable[] = "strings";
  uint32_t checksum;
  uint32_t length;
};
inline constexpr size_t kMaxStringSize = kBlockPayload - 2 * sizeof(StringHeader);

constexpr size_t StringSize(size_t length) { return sizeof(StringHeader) + (length + 7) / 8 * 8; }

}  // namespace cudaledger::format

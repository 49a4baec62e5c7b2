// All that the analyzer has found out about one process.
#pragma once

#include "analyzer/model/memory.h"
#include "analyzer/model/pool.h"
#include "analyzer/model/site.h"
#include "format/layout.h"

namespace cudaledger::analyzer {

enum class State : uint8_t { kRunning, kExited, kDied, kUnknown };
inline constexpr const char* kStateNames[] = {"running", "exited", "died", "unknown"};

struct Child {
  int pid = 0;
  std::string name;
};

struct DeviceInUse {
  int ordinal = 0;  // As the process numbered it.
  std::string uuid;
  std::string name;
};

struct RankInfo {
  std::optional<int> rank;
  std::optional<int> local_rank;
  std::optional<int> world_size;
  int restart = 0;
  bool has_run_id = false;
  std::string job;       // Empty if the launcher gives none.
  std::string launcher;  // Empty without a rank.
  std::vector<DeviceInUse> devices;
  format::JobInfo record;
};

struct Checkpoint {
  std::string name;
  uint64_t time_us = 0;
};

struct Error {
  // Why memory ran out.
  enum Cause : uint8_t { kUnknown, kGrowth, kFragmentation, kTooLarge, kOtherProcess };
  static constexpr const char* kCauseNames[] = {"", "growth", "fragmentation", "too_large", "other_process"};

  bool IsMisuse() const { return type != format::ErrorType::kFailedCreate; }

  std::optional<format::ErrorType> type;  // Nothing for one that a later version added.
  std::string type_name;
  Fingerprint fingerprint = {};
  const KindInfo* kind = nullptr;
  int device = -1;
  AttributedStack stack;
  uint64_t count = 0;
  int code = 0;
  std::string code_meaning;
  bool exhausted = false;             // A create that the driver or a library refused for lack of memory.
  std::optional<SiteHash> caused_by;  // The growing site that had taken that memory.
  bool out_of_memory = false;         // The same, by the driver itself.
  uint64_t value = 0;
  uint64_t bytes = 0;  // Asked for; or, for an inner pointer, how far in.
  uint64_t time_us = 0;
  const KindInfo* related_kind = nullptr;
  std::optional<AttributedStack> related;  // What made the handle concerned, or the one overlapped.
  std::optional<AttributedStack> first_release;
  std::vector<CallAmount> by_bytes;
  std::vector<CallAmount> by_count;
  BaselineStatus baseline;
  Cause cause = kUnknown;
  uint64_t others_bytes = 0;  // Of the device, if other processes are the cause.
  std::optional<PoolFailure> in_pool;
};

struct Context {
  format::Context record{};
  std::optional<AttributedStack> opener;
  std::vector<Amount> contents;
  bool unused = false;  // Nothing was ever made in it.
  // The program worked elsewhere: this is an unused primary context, or has had no device memory while
  // another device has.
  bool stray = false;
};

// A reason why calls may have been missed.
struct TrackingGap {
  std::string type;
  std::string cause;
  std::vector<std::string> details;
};

struct HostHeap {
  bool sampled() const { return interval != 0; }

  uint64_t interval = 0;
  std::string allocator;
  std::string problem;  // Why it was not sampled, although that was asked for.
  uint64_t bytes = 0;   // An estimate of all that is allocated.
};

// A change in an estimate of this size that sampling alone all but never makes.
double NoiseOf(const HostHeap& heap, double bytes);

struct Process {
  // Adds to `warnings`, and to the front of `notes`.
  void Warn(const std::string& warning);
  // The largest of a finding's sites, which reports show for all of them.
  const Site& MainSite(const Finding& finding) const { return sites[finding.sites.front()]; }

  std::string ledger;
  uint32_t pid = 0;
  std::string host;
  RankInfo rank_info;
  std::vector<std::string> command;
  State state = State::kUnknown;
  format::ExitKind ending = format::ExitKind::kNone;
  int code = 0;
  std::vector<Child> surviving_children;
  uint64_t start_unix_us = 0;
  uint64_t duration_us = 0;
  // It was running before `start_unix_us`, and what it made then is not in the ledger.
  bool attached = false;

  std::vector<TrackingGap> gaps;  // Complete if empty.
  bool cuda_failed_to_start = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;   // Why suppressions or the baseline may have hidden a leak.
  uint64_t hidden_by_broad_rules = 0;  // Sites and errors, by rules that match every call.

  std::vector<Site> sites;
  std::vector<Site> released_calls;    // Only for a comparison.
  std::vector<Finding> findings;       // The most important first.
  std::vector<Finding> risen;          // Lines that rose and are no finding; the largest first.
  std::vector<Error> errors;           // Misuse first.
  std::vector<Error> known_errors;     // The baseline has them.
  std::vector<CallAmount> unrecorded;  // Made while the ledger had no room; the most first.
  std::vector<HeldTotal> held;         // By name, without the sites that are findings.
  std::vector<HeldTotal> held_heap;    // The same for the host heap; the largest first.
  std::vector<Context> contexts;
  std::vector<Checkpoint> checkpoints;
  std::optional<uint64_t> since_us;  // What was made earlier is left out.
  // Of all that is alive, each piece of physical memory once.
  uint64_t device_bytes = 0;
  uint64_t host_bytes = 0;
  HostHeap heap;
  std::optional<HolderSearch> search;
  std::vector<Holder> older_holders;  // Of the arrays that were made before attaching.

  uint64_t bucket_us = 0;                     // Of every series.
  std::vector<MemoryBreakdown> memory;        // Each device, then the host.
  std::map<std::string, TimeSeries> handles;  // How many were alive, by kind.
  std::vector<SideEffect> side_effects;
  std::optional<PeakUse> peak;  // Of the tracked device memory.
  std::vector<Pool> pools;
  uint64_t pools_warm_us = 0;  // See format::kMetadataPoolsWarm.
  Diagnosis diagnosis;
};

// The program's name wherever it is installed, and an interpreter's script.
std::string ProgramOf(const Process& process);

// Whether it had the chance to release things at its end.
bool MayHaveCleanedUp(const Process& process);

// Whether it could leak without a finding unless growth is judged: it has not exited, or it has a framework's
// blocks, which are never findings for being alive.
bool NeedsTrend(const Process& process);
// Whether it has no finding or error, and nothing in it or around it may still be rising.
bool IsUneventful(const Process& process);

// Whether it is a lack of memory that comes before all findings. One that growth caused is told with that
// finding.
inline bool LeadsReport(const Error& error) {
  return error.cause != Error::kGrowth &&
         (error.kind->pool != nullptr || error.cause == Error::kOtherProcess);
}

// Whether it comes before misuse in a report.
inline bool IsUrgent(const Finding& finding) { return finding.growth.growing() || finding.totals.lost != 0; }

// Whether the name of a kind, as a user gives it, covers this kind. A framework's blocks are device memory
// too, and it is they that show a leak in its cache.
inline bool IsCoveredBy(const KindInfo& kind, std::string_view name) {
  return name == kind.name || (kind.pool != nullptr && name == Info(Kind::kDeviceMemory).name);
}

// The name of a cache, such as "PyTorch's cache" or "the PyTorch pinned allocator".
std::string TitleOf(const Pool& pool);

// Those of some of its sites, merged.
std::vector<Holder> HoldersOf(const Process& process, std::span<const size_t> sites);
// When a limit is reached by all findings together, unless only one of them matters for that.
std::optional<Forecast> JointForecast(const Process& process);
// Null if it has none.
const Finding* FastestGrowing(const Process& process);

// The failed create that one of the finding's sites caused, or null.
const Error* FailureCausedBy(const Process& process, const Finding& finding);
// Of the findings and the other lines that rose and went quiet, the one that gained most; or null.
const Finding* LargestRise(const Process& process);
// Whether it is held by a process that had no chance to release it, and does not grow.
bool IsSteady(const Process& process, const Finding& finding);

// A line that other findings blame too is a wrapper, and only this caller says which is meant. Else null.
const Frame* DistinguishingCaller(const Process& process, const Finding& finding);

}  // namespace cudaledger::analyzer

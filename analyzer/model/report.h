// What the analyzer has concluded. Renderers show it and decide nothing.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/ledger/ledger.h"
#include "analyzer/model/memory.h"
#include "analyzer/pipeline/member.h"
#include "catalog/kinds.h"

namespace cudaledger::analyzer {

enum class Status : uint8_t { kUnreleased, kReclaimed, kHeld, kSuppressed, kReleased };
inline constexpr const char* kStatusNames[] = {"unreleased", "reclaimed", "held", "suppressed", "released"};
inline constexpr const char* kStateNames[] = {"running", "exited", "died", "unknown"};

// A kind that this version may not know.
const KindInfo& KindNamed(std::string_view name);

struct Amount {
  const KindInfo* kind;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Adds to the entry of the same kind, keeping the largest first.
void AddAmount(std::vector<Amount>& amounts, const Amount& more);

// What a site, or a group of them, adds up to.
struct Totals {
  void Add(const Totals& other);

  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t owned_bytes = 0;
  uint64_t owned_host_bytes = 0;  // An estimate of what it owns of the host heap.
  uint64_t samples = 0;           // Of the host heap. `count` and `bytes` are then estimates.
  uint64_t reserved_bytes = 0;    // Address space.
  uint64_t rounding_bytes = 0;    // What the driver is estimated to take beyond the `bytes` of live buffers.
  uint64_t lent_bytes = 0;        // Handed out as pool blocks.
  // Of what is alive, with what it owns and what a context costs its device, less what it lends. Over a
  // process's sites, these count each byte once.
  uint64_t footprint = 0;
  uint64_t made = 0;         // Over the whole run.
  uint64_t unrecorded = 0;   // Made while the ledger had no room, and perhaps released.
  uint64_t device_cost = 0;  // Measured, for contexts.
  uint64_t host_cost = 0;
  uint64_t unused_contexts = 0;  // Those in which nothing was ever made.
  std::vector<Amount> owned;
  std::vector<Amount> contents;  // Of contexts.
};

struct Growth {
  // What was seen to grow: the site by itself, or a sum that it is part of.
  enum Basis : uint8_t { kSite, kLine, kKeeper };
  static constexpr const char* kBasisNames[] = {"site", "line", "keeper"};

  bool growing() const { return verdict == Trend::kGrowing; }

  Trend::Verdict verdict = Trend::kTooShort;
  // The rest is set if it is growing.
  Basis basis = kSite;
  double count_per_second = 0;
  double bytes_per_second = 0;  // With what it owns.
  double owned_per_second = 0;  // Handles.
  size_t first = 0;             // It rose over the spans [first, end).
  size_t end = 0;
  double owned_host_per_second = 0;
  // About what it held at the end of the rise, which a clean-up may have released since.
  uint64_t count_reached = 0;
  uint64_t bytes_reached = 0;
  bool untouched = false;  // Of the host heap: resident memory did not rise with it.
  Cost side_effects = {};  // Per second: what rises in step with it, beyond its own bytes.
};

// How a finding or an error compares with the baseline.
struct Standing {
  enum Type : uint8_t { kNoBaseline, kNew, kLarger, kKnown };
  static constexpr const char* kNames[] = {"", "new", "larger", "known"};

  bool known() const { return type == kKnown; }

  Type type = kNoBaseline;
  // What the baseline had. Of the sites that are compared together, only one has these.
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool uncertain = false;  // It passes as known, but could be a new one in place of one that was fixed.
};

struct Checkpoint {
  std::string name;
  uint64_t time_us = 0;
};

struct ListedHandle : format::Handle {
  std::string name;
};

// The calls at one line that took, or dropped, references to a counted handle.
struct ReferenceCall {
  bool release = false;
  bool by_runtime = false;  // For itself, at whatever lines.
  Origin origin;
  uint64_t count = 0;
};

// A release call in the program's code that never reached the driver, and that the static runtime may have
// refused.
struct UnseenRelease {
  enum Reason : uint8_t { kCallback, kShutdown };
  static constexpr const char* kNames[] = {"stream_callback", "after_shutdown"};

  Reason reason = kCallback;
  Origin origin;  // Only the function that has the call.
};

struct Site {
  static constexpr size_t kMaxNames = 16;

  bool IsFinding() const {
    return !standing.known() && (status == Status::kUnreleased || status == Status::kReclaimed ||
                                 (growth.growing() && status != Status::kSuppressed));
  }

  uint64_t id = 0;
  uint64_t fingerprint = 0;
  const KindInfo* kind = nullptr;
  Status status = Status::kUnreleased;
  bool reclaimed = false;  // Also if it is suppressed.
  Standing standing;
  int device = -1;
  Origin origin;
  std::optional<Origin> launch;  // Of the graph, if this is memory that one allocates.
  Totals totals;
  Growth growth;
  std::vector<uint64_t> explained_by;  // The IDs of the sites whose finding this one is part of.
  std::vector<ReferenceCall> references;
  std::optional<UnseenRelease> unseen_release;
  // The recorded sites whose histories add up to this one's, and those of what it owns.
  std::vector<format::SiteId> records;
  std::vector<format::SiteId> owned_records;
  std::vector<format::SiteId> owned_host_records;
  uint64_t gone = 0;  // Of the records that it made, over the whole run.
  std::string held_by;
  std::string kept_because;  // The program's reason.
  std::string suppressed_by;
  std::set<std::string> names;  // The first few, in alphabetical order, of its live handles' names.
  uint64_t named = 0;           // How many of them have one.
  // By the number of a checkpoint: the live handles made between that and the next.
  std::map<size_t, uint64_t> made_after;
  std::vector<uint32_t> threads;  // Those that made its live handles.
  bool threads_ended = false;
  std::vector<ListedHandle> handles;  // Only if asked for.
};

// The sites of one kind and status that blame one line, or that together make one keeper grow. Those that
// grow are apart from those that do not.
struct Finding {
  std::vector<size_t> sites;      // The largest first.
  std::vector<size_t> explained;  // Sites that hold the same memory, and are not in the totals.
  Totals totals;
  Growth growth;
  // Means by span. Only the first findings of a very long list have them.
  std::vector<float> counts;
  std::vector<float> bytes;
  std::optional<Forecast> forecast;
  size_t threads = 0;
  bool threads_ended = false;
};

struct Holder {
  Origin origin;
  Amount amount;
};

// Adds to the entry of the same kind, call and line.
void AddHolder(std::vector<Holder>& holders, Holder more);

struct Error {
  bool IsMisuse() const { return type != "failed_create"; }

  std::string type;
  const KindInfo* kind = nullptr;
  int device = -1;
  Origin origin;
  uint64_t count = 0;
  int code = 0;
  std::string code_meaning;
  bool out_of_memory = false;  // A create that the driver refused for that reason.
  uint64_t value = 0;
  uint64_t bytes = 0;  // Asked for; or, for an inner pointer, how far in.
  uint64_t time_us = 0;
  const KindInfo* related_kind = nullptr;
  std::optional<Origin> related;  // What made the handle concerned, or the one overlapped.
  std::optional<Origin> first_release;
  std::vector<Holder> by_bytes;
  std::vector<Holder> by_count;
  Standing standing;
};

struct Context {
  format::Context record{};
  std::optional<Origin> opener;
  std::vector<Amount> contents;
  bool unused = false;  // Nothing was ever made in it.
  // The program worked elsewhere: this is an unused primary context, or has had no device memory while
  // another device has.
  bool stray = false;
};

// When the tracked device memory was highest.
struct PeakUse {
  uint64_t time_us = 0;
  uint64_t bytes = 0;
  std::vector<Holder> holders;  // The largest first.
};

struct Gap {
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

struct Process {
  // Adds to `warnings`, and to the front of `notes`.
  void Warn(const std::string& warning);

  std::string ledger;
  uint32_t pid = 0;
  std::string host;
  Member member;
  std::vector<std::string> command;
  State state = State::kUnknown;
  format::ExitKind ending = format::ExitKind::kNone;
  int code = 0;
  std::vector<Child> surviving_children;
  uint64_t start_unix_us = 0;
  uint64_t duration_us = 0;

  std::vector<Gap> gaps;  // Complete if empty.
  bool cuda_failed_to_start = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;   // Why suppressions or the baseline may have hidden a leak.
  uint64_t hidden_by_broad_rules = 0;  // Sites and errors, by rules that match every call.

  std::vector<Site> sites;
  std::vector<Site> released_calls;  // Only for a comparison.
  std::vector<Finding> findings;     // The most important first.
  std::vector<Error> errors;         // Misuse first.
  std::vector<Error> known_errors;   // The baseline has them.
  std::vector<Holder> unrecorded;    // Made while the ledger had no room; the most first.
  std::vector<Context> contexts;
  std::vector<Checkpoint> checkpoints;
  std::optional<uint64_t> since_us;  // What was made earlier is left out.
  // Of all that is alive, each piece of physical memory once.
  uint64_t device_bytes = 0;
  uint64_t host_bytes = 0;
  HostHeap heap;

  uint64_t bucket_us = 0;                // Of every curve.
  std::vector<Account> memory;           // Each device, then the host.
  std::map<std::string, Curve> handles;  // How many were alive, by kind.
  std::vector<SideEffect> side_effects;
  std::optional<PeakUse> peak;
  Conclusion conclusion;
};

struct RuleUse {
  std::string rule;
  std::string place;  // FILE:LINE.
  uint64_t sites = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool estimated = false;
};

struct Report {
  std::vector<Process> processes;
  // The command that `run` started, if no ledger tells how it ended. Only that is set.
  std::optional<Process> command;
  std::vector<std::string> unreadable;
  size_t older_ledgers = 0;
  std::vector<RuleUse> rules;
  bool filtered = false;
  bool has_baseline = false;
  std::string since;
  std::string folder;  // Where ledgers were looked for.
};

// Those of all its processes, each once.
std::set<std::string> WarningsOf(const Report& report);

}  // namespace cudaledger::analyzer

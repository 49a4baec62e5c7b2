// Sites, which are call stacks with what they hold, and the findings that they add up to.
#pragma once

#include <memory>
#include <set>

#include "analyzer/model/growth.h"
#include "analyzer/model/holder.h"
#include "analyzer/model/stack.h"
#include "catalog/kinds.h"
#include "format/records.h"

namespace cudaledger::analyzer {

enum class Status : uint8_t { kUnreleased, kReclaimed, kHeld, kSuppressed, kReleased };

inline constexpr const char* kStatusNames[] = {"unreleased", "reclaimed", "held", "suppressed", "released"};
inline const char* StatusName(Status status) { return kStatusNames[static_cast<size_t>(status)]; }

// Who keeps a site's resources on purpose. Such a site is `held`, and is a finding only if it grows.
struct OwningLibrary {
  enum Type : uint8_t {
    kNone,  // They are the program's to release.
    kCuda,  // The runtime or the driver.
    kLibrary,
    kFrameworkCache,  // It hands out parts of them, which cannot be seen.
    kPythonArenas,
    kProgram,  // The program said so through the C API.
  };
  bool empty() const { return type == kNone; }

  Type type = kNone;
  std::string name = {};
  std::string_view turned_off_by = {};  // What a user runs or calls to turn a cache off, if anything.
  std::string_view pool = {};           // The pool whose blocks these resources serve.
  bool is_fixed = false;                // Their number has a small limit.
};

// Something for which a framework takes blocks from its own cache.
struct OwnUse {
  std::string_view functions;  // Parts of the names of the functions that do it, separated by spaces.
  std::string_view title;      // Such as "cuBLAS workspaces".
  std::string_view one_for_each = {};
  std::string_view advice = {};
};

// What one library keeps on purpose in a process.
struct HeldTotal {
  OwningLibrary held_by;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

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
  uint64_t lost = 0;  // Of `count`: those that nothing points to.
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

// How a finding or an error compares with the baseline.
struct BaselineStatus {
  enum Type : uint8_t { kNoBaseline, kNew, kLarger, kKnown };
  static constexpr const char* kNames[] = {"", "new", "larger", "known"};

  bool known() const { return type == kKnown; }

  Type type = kNoBaseline;
  // What the baseline had. Of the sites that are compared together, only one has these.
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool uncertain = false;  // It passes as known, but could be a new one in place of one that was fixed.
};

struct ListedHandle : format::Handle {
  std::string name;
};

// The calls at one line that took, or dropped, references to a counted handle.
struct ReferenceCall {
  bool release = false;
  bool by_runtime = false;  // For itself, at whatever lines.
  AttributedStack stack;
  uint64_t count = 0;
};

// A release call in the program's code that never reached the driver, and that the static runtime may have
// refused.
struct UnseenRelease {
  enum Reason : uint8_t { kCallback, kShutdown };
  static constexpr const char* kNames[] = {"stream_callback", "after_shutdown"};

  Reason reason = kCallback;
  AttributedStack stack;  // Only the function that has the call.
};

struct Site {
  static constexpr size_t kMaxNames = 16;

  bool IsFinding() const {
    return !baseline.known() && !serves_pool &&
           (status == Status::kUnreleased || status == Status::kReclaimed ||
            ((growth.growing() || fails_for_rising) && status != Status::kSuppressed));
  }

  // The user has no handle to these, only to whatever the call into that library returned.
  bool IsInsideUnknownLibrary() const {
    return stack.unknown_library != nullptr && held_by.empty() && !kind->Is(kSampled | kBorrowed);
  }

  std::optional<uint64_t> Lost() const {
    return totals.lost != 0 || (searched && all_decided) ? std::optional(totals.lost) : std::nullopt;
  }

  SiteHash id = {};
  Fingerprint fingerprint = {};
  const KindInfo* kind = nullptr;
  Status status = Status::kUnreleased;
  bool reclaimed = false;  // Also if it is suppressed.
  BaselineStatus baseline;
  int device = -1;
  AttributedStack stack;
  // Few sites have this or `unseen_release`, so they take no room in the others.
  std::shared_ptr<const AttributedStack> launch;  // Of the graph, if this is memory that one allocates.
  Totals totals;
  Growth growth;
  std::vector<SiteHash> explained_by;  // The IDs of the sites whose finding this one is part of.
  // Whether a search covered it, and whether that left none of its handles in doubt.
  bool searched = false;
  bool all_decided = true;
  std::vector<Holder> holders;  // The most bytes first.
  std::vector<ReferenceCall> references;
  std::shared_ptr<const UnseenRelease> unseen_release;
  // The recorded sites whose histories add up to this one's, and those of what it owns.
  std::vector<format::SiteId> records;
  std::vector<std::pair<format::SiteId, const KindInfo*>> owned_records;
  std::vector<format::SiteId> owned_host_records;
  Ages ages;                      // Emptied once `growth` is set.
  bool fails_for_rising = false;  // It rose, and --fail-on counts that.
  OwningLibrary held_by;
  // It is part of a cache's workings, and what matters is what the cache's blocks do.
  bool serves_pool = false;
  // Of a framework's blocks: what the framework itself uses them for, and the operation of a backward pass.
  const OwnUse* own_use = nullptr;
  std::string_view operation;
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

// The sites of one kind and status that blame one line, or that together make one owning library grow. Those
// that grow are apart from those that do not.
struct Finding {
  std::vector<size_t> sites;  // The largest first.
  // Sites that hold the same memory or came from the same call, and are not in the totals.
  std::vector<size_t> explained;
  Totals totals;
  Growth growth;
  // Means by bucket. Only the first findings of a very long list have them.
  std::vector<float> counts;
  std::vector<float> bytes;
  std::optional<Forecast> forecast;
  size_t threads = 0;
  bool threads_ended = false;
};

struct CallAmount {
  AttributedStack stack;
  Amount amount;
};

// Adds to the entry of the same kind, call and line.
void AddCallAmount(std::vector<CallAmount>& holders, CallAmount more);

// The bytes that a site adds to a profile, in which none may count twice.
inline uint64_t WeightOf(const Site& site) {
  return site.reclaimed ? site.totals.bytes : site.totals.footprint;
}

}  // namespace cudaledger::analyzer

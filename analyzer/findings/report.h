// What the analyzer has concluded. Renderers show it and decide nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/findings/stack.h"
#include "analyzer/read/ledger.h"
#include "cudaledger/internal/kinds.h"

namespace cudaledger {

enum class Status : uint8_t { kUnreleased, kReclaimed, kHeld, kSuppressed };
inline constexpr const char* kStatusNames[] = {"unreleased", "reclaimed", "held", "suppressed"};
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
  uint64_t reserved_bytes = 0;  // Address space.
  uint64_t made = 0;            // Over the whole run.
  uint64_t unrecorded = 0;      // Made after the ledger was full, and perhaps released.
  uint64_t device_cost = 0;     // Measured, for contexts.
  uint64_t host_cost = 0;
  std::vector<Amount> owned;
  std::vector<Amount> contents;  // Of contexts.
};

struct Site {
  bool IsFinding() const { return status == Status::kUnreleased || status == Status::kReclaimed; }

  uint64_t id = 0;
  uint64_t fingerprint = 0;
  const KindInfo* kind = nullptr;
  Status status = Status::kUnreleased;
  int device = -1;
  Origin origin;
  Totals totals;
  std::string held_by;
  std::string suppressed_by;
  std::vector<uint32_t> threads;  // Those that made its live handles.
  bool threads_ended = false;
  std::vector<format::Handle> handles;  // Only if asked for.
};

// The sites of one kind and status that blame one line.
struct Finding {
  std::vector<size_t> sites;  // The largest first.
  Totals totals;
  size_t threads = 0;
  bool threads_ended = false;
};

struct Holder {
  Origin origin;
  Amount amount;
};

struct Error {
  bool IsMisuse() const { return type != "failed_create"; }

  std::string type;
  const KindInfo* kind = nullptr;
  int device = -1;
  Origin origin;
  uint64_t count = 0;
  int code = 0;
  std::string code_meaning;
  uint64_t value = 0;
  uint64_t bytes = 0;  // Asked for; or, for an inner pointer, how far in.
  uint64_t time_us = 0;
  const KindInfo* related_kind = nullptr;
  std::optional<Origin> related;  // What made the handle concerned, or the one overlapped.
  std::optional<Origin> first_release;
  std::vector<Holder> by_bytes;
  std::vector<Holder> by_count;
};

struct Context {
  format::Context record{};
  std::optional<Origin> opener;
  std::vector<Amount> contents;
  bool stray = false;  // Nothing was ever allocated in it, while another device was in use.
};

struct Gap {
  std::string type;
  std::string cause;
  std::vector<std::string> details;
};

struct Process {
  std::string ledger;
  uint32_t pid = 0;
  std::string host;
  std::vector<std::string> command;
  State state = State::kUnknown;
  format::Ending ending = format::Ending::kNone;
  int code = 0;
  uint64_t start_unix_us = 0;
  uint64_t duration_us = 0;

  std::vector<Gap> gaps;  // Complete if empty.
  bool cuda_failed_to_start = false;
  std::vector<std::string> notes;

  std::vector<Site> sites;
  std::vector<Finding> findings;  // The most important first.
  std::vector<Error> errors;      // Misuse first.
  std::vector<Context> contexts;
  // Of all that is alive, each piece of physical memory once.
  uint64_t device_bytes = 0;
  uint64_t host_bytes = 0;
};

struct RuleUse {
  std::string rule;
  std::string place;  // FILE:LINE.
  uint64_t sites = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct Report {
  std::vector<Process> processes;
  std::vector<std::string> unreadable;
  size_t older_ledgers = 0;
  std::vector<RuleUse> rules;
  bool filtered = false;
  std::string folder;  // Where ledgers were looked for.
};

}  // namespace cudaledger

// A report's processes by job or program, with what they have in common merged, and the verdict on them all.
#pragma once

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

using Processes = std::vector<const Process*>;

// Equal things of several processes.
template <class Item>
struct Merged {
  struct Case {
    const Process* process;
    const Item* item;
  };

  Case shown{};  // The worst.
  Processes processes;
  // A place is a rank, with its children and its restarts, or else a process.
  size_t places = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t lost = 0;
  // What the median place has, and the processes with far more.
  uint64_t usual_count = 0;
  uint64_t usual_bytes = 0;
  Processes far_more;
  Processes growing;
};

// Whether it is urgent for any of its processes.
inline bool IsUrgent(const Merged<Finding>& finding) { return !finding.growing.empty() || finding.lost != 0; }

// Processes that stand out from their group for the same reasons.
struct Difference {
  enum Reason : uint8_t { kGrows, kFinding, kMore, kError, kKeepsMore, kEnding, kIncomplete };
  static constexpr const char* kNames[] = {"grows",      "finding", "far_more",  "error",
                                           "keeps_more", "ending",  "incomplete"};

  Processes processes;
  std::vector<Reason> reasons;
};

struct RankRange {
  int first;
  int last;
};

struct Group {
  bool ranked() const { return !mixed && processes.front()->rank_info.rank.has_value(); }
  // How many restarts came before it. Under torchrun this can be more than its restart count.
  int AttemptOf(const Process& process) const {
    const auto found = attempts.find(&process);
    return found == attempts.end() ? process.rank_info.restart : found->second;
  }

  Processes processes;  // By rank.
  bool mixed = false;   // Of several programs, none of which has a finding.
  size_t places = 0;
  size_t hosts = 0;
  int world_size = 0;
  int restarts = 0;
  std::map<const Process*, int> attempts;  // Empty unless the group is one torchrun launch.
  std::vector<RankRange> missing;

  std::vector<Merged<Finding>> findings;  // The most important first.
  std::vector<Merged<Finding>> risen;
  std::vector<Merged<Error>> errors;  // Misuse first.
  std::vector<Merged<Context>> strays;
  std::vector<Merged<TrackingGap>> gaps;
  std::vector<Merged<std::string>> notes;
  std::vector<Merged<HeldTotal>> held;
  // In each of these the one to show comes first.
  std::vector<Processes> endings;    // The latest attempt's first, then the most common.
  std::vector<Processes> diagnoses;  // Growth first, then what may be growth, then what rose once.
  std::vector<Difference> differences;
};

// Whether it has a finding or an error, grows, or lacks a rank.
bool NeedsAttention(const Group& group);

// Whether it only asked about devices, as a launcher does.
bool IsIdle(const Group& group);

// Of the processes' ranks.
std::vector<RankRange> RangesOf(const Processes& processes);

size_t CountOf(const std::vector<RankRange>& ranges);

// The report's last line. A finding that several processes of a group share counts once.
struct Verdict {
  enum Outcome : uint8_t {
    kFindings,
    kNoVerdict,  // Tracking was incomplete, or a rule hides every call.
    kOnlyMisuse,
    kNothingMatches,  // The filters.
    kNothingNew,      // Since the baseline.
    kNoFindings,      // But a leak cannot be ruled out.
    kNoLeaks,
  };

  Outcome outcome = kNoVerdict;
  bool alarming = false;
  uint64_t findings = 0, lost = 0, growing = 0, misuse = 0, failed_creates = 0, missing_ranks = 0,
           stray_contexts = 0;
  uint64_t suppressed = 0, hidden_by_broad_rules = 0, known = 0, uncertain = 0;
  bool process_grows = false;
  std::set<std::string> unseen_caches;  // Their titles.
  bool memory_rose = false;             // In a step that may be repeated.
};

// What a renderer is given. It points into the report.
struct MergedReport {
  const Report& report;
  std::vector<Group> groups;  // Those with findings come first.
  Verdict verdict;
};

// By a key for each finding, error or note: how much of it there was.
using PrintedAmounts = std::map<uint64_t, uint64_t>;

// What a process has to print at its exit, beyond what the other ranks have printed.
struct UnreportedFindings {
  Process process;         // With only what is new, or of which there is far more.
  bool grows = false;      // In a way that no other has printed.
  PrintedAmounts amounts;  // Of these.
};

}  // namespace cudaledger::analyzer

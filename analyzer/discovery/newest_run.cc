// Picks the newest run of a folder. Clocks may differ, so times are compared only within one host if
// possible.
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/discovery/torchrun.h"

namespace cudaledger::analyzer {
namespace {

using Ledgers = std::vector<const Listed*>;

// Ranks that begin this long after the others have ended, from another parent, are of another launch.
constexpr uint64_t kMaxPauseUs = 600'000'000;

std::string_view HostOf(const Listed& listed) {
  return {listed.identity.host, strnlen(listed.identity.host, sizeof listed.identity.host)};
}
uint64_t StartOf(const Listed& listed) { return listed.identity.start_unix_us; }
uint64_t ParentOf(const Listed& listed) { return listed.job_info.ancestors[0]; }
uint64_t Distance(const Listed& a, const Listed& b) {
  return std::max(StartOf(a), StartOf(b)) - std::min(StartOf(a), StartOf(b));
}
bool Overlap(const Listed& a, const Listed& b) {
  return a.end_unix_us >= StartOf(b) && b.end_unix_us >= StartOf(a);
}
bool AreKin(const Listed& a, const Listed& b) {
  return (a.job_info.family != 0 && a.job_info.family == b.job_info.family) ||
         a.job_info.DescendsFrom(b.job_info) || b.job_info.DescendsFrom(a.job_info);
}
std::pair<int, int> PlaceOf(const Listed& listed) { return {listed.job_info.restart, listed.job_info.rank}; }

// The newest launch among one host's ledgers of a job whose ID may have been used before.
struct Launch {
  explicit Launch(const Ledgers& newest_first) {
    absl::flat_hash_map<uint64_t, const Listed*> by_process;
    for (const Listed* listed : newest_first) by_process[listed->job_info.process] = listed;
    by_process.erase(0);
    // A rank's children belong wherever the rank does.
    const auto rank_of = [&](const Listed* listed) {
      const Listed* eldest = listed;
      for (const uint64_t ancestor : listed->job_info.ancestors) {
        const auto found = by_process.find(ancestor);
        if (found != by_process.end() && PlaceOf(*found->second) == PlaceOf(*listed)) eldest = found->second;
      }
      return eldest;
    };
    Ledgers ranks, children;
    for (const Listed* listed : newest_first)
      (rank_of(listed) == listed ? ranks : children).push_back(listed);
    // Only ledgers that were tampered with can all descend from each other.
    TakeRanks(ranks.empty() ? newest_first : ranks);
    const absl::flat_hash_set<const Listed*> taken(ledgers.begin(), ledgers.end());
    std::ranges::copy_if(children, std::back_inserter(ledgers), [&](const Listed* child) {
      return !taken.contains(child) && taken.contains(rank_of(child));
    });
  }

  void TakeRanks(const Ledgers& newest_first) {
    std::map<std::pair<int, int>, Ledgers> holders;
    for (const Listed* listed : newest_first) {
      Ledgers& rivals = holders[PlaceOf(*listed)];
      const auto beside = [&](const Listed* other) {
        return AreKin(*listed, *other) || Overlap(*listed, *other);
      };
      if (!ledgers.empty() && std::ranges::none_of(rivals, beside)) {
        if (!rivals.empty()) DropRemainsOf(*listed, *rivals.front());
        if (!rivals.empty() || !Precedes(*listed, *ledgers.back())) {
          earlier = listed;
          return;
        }
      }
      rivals.push_back(listed);
      ledgers.push_back(listed);
    }
  }

  // Whether `older` can be of the same launch, or of the attempt before an elastic restart.
  static bool Precedes(const Listed& older, const Listed& newer) {
    const format::JobInfo &a = older.job_info, &b = newer.job_info;
    if (Overlap(older, newer)) return true;
    if (a.restart != b.restart) return a.restart < b.restart;
    return a.rendezvous == b.rendezvous &&
           (ParentOf(older) == ParentOf(newer) || older.end_unix_us + kMaxPauseUs > StartOf(newer));
  }

  // A rank that the newer launch lacks must not be filled in from the older one.
  void DropRemainsOf(const Listed& older, const Listed& newer) {
    std::erase_if(ledgers, [&](const Listed* listed) {
      return listed->end_unix_us < StartOf(newer) &&
             (ParentOf(older) != ParentOf(newer) ? ParentOf(*listed) == ParentOf(older)
                                                 : Overlap(*listed, older));
    });
  }

  Ledgers ledgers;
  const Listed* earlier = nullptr;
};

// The launch of `seed`, which is among the job's ledgers.
Ledgers LaunchOf(const Listed& seed, const Ledgers& newest_first) {
  std::vector<std::string_view> hosts = {HostOf(seed)};
  absl::flat_hash_map<std::string_view, Ledgers> by_host;
  for (const Listed* listed : newest_first) {
    Ledgers& of_host = by_host[HostOf(*listed)];
    if (of_host.empty() && HostOf(*listed) != HostOf(seed)) hosts.push_back(HostOf(*listed));
    of_host.push_back(listed);
  }
  const Launch own(by_host[HostOf(seed)]);
  Ledgers run;
  std::set<std::pair<int, int>> places;
  for (const std::string_view host : hosts) {
    const Launch launch(by_host[host]);
    if (launch.ledgers.empty() || own.ledgers.empty()) continue;
    const Listed& newest = *launch.ledgers.front();
    const auto is_taken = [&](const Listed* listed) { return places.contains(PlaceOf(*listed)); };
    const bool other_meeting = newest.job_info.restart == own.ledgers.front()->job_info.restart &&
                               newest.job_info.rendezvous != own.ledgers.front()->job_info.rendezvous;
    // A host with one launch, where the seed's has had more, may have taken part only in an earlier one.
    const bool stale = own.earlier != nullptr && launch.earlier == nullptr &&
                       Distance(newest, *own.earlier) < Distance(newest, *own.ledgers.back());
    if (other_meeting || stale || std::ranges::any_of(launch.ledgers, is_taken)) continue;
    for (const Listed* listed : launch.ledgers) places.insert(PlaceOf(*listed));
    run.insert(run.end(), launch.ledgers.begin(), launch.ledgers.end());
  }
  return run;
}

// Adds the attempts that torchrun did not count as restarts, and the nodes that left before the last one.
Ledgers WithAllAttempts(Ledgers launch, const Ledgers& job) {
  const absl::flat_hash_set<const Listed*> in_launch(launch.begin(), launch.end());
  std::vector<JobProcess> processes;
  std::vector<size_t> known;
  for (const Listed* listed : job) {
    if (in_launch.contains(listed)) known.push_back(processes.size());
    processes.push_back({&listed->job_info, HostOf(*listed), StartOf(*listed), listed->end_unix_us});
  }
  for (const size_t index : WholeLaunches(processes, known)) {
    if (!in_launch.contains(job[index])) launch.push_back(job[index]);
  }
  return launch;
}

class Run {
 public:
  explicit Run(const std::vector<Listed>& ledgers) {
    for (auto listed = ledgers.rbegin(); listed != ledgers.rend(); ++listed) {
      for (const uint64_t key : {listed->identity.run_id, listed->job_info.family}) {
        if (key != 0) by_key_[key].push_back(&*listed);
      }
      if (listed->job_info.job != 0) by_job_[listed->job_info.job].push_back(&*listed);
    }
  }

  // Adds the ledger and all that are tied to it, directly or not.
  void Add(const Listed& first) {
    for (Ledgers waiting = {&first}; !waiting.empty();) {
      const Listed& listed = *waiting.back();
      waiting.pop_back();
      if (!members_.insert(&listed).second) continue;
      const auto follow = [&](const Ledgers& more) {
        waiting.insert(waiting.end(), more.begin(), more.end());
      };
      for (const uint64_t key : {listed.identity.run_id, listed.job_info.family}) {
        if (const auto tied = by_key_.extract(key)) follow(tied.mapped());
      }
      if (const auto job = by_job_.extract(listed.job_info.job)) {
        const bool reusable = (listed.job_info.flags & format::JobInfo::kReusableJob) != 0;
        follow(reusable ? WithAllAttempts(LaunchOf(listed, job.mapped()), job.mapped()) : job.mapped());
      }
    }
  }

  bool Has(const Listed& listed) const { return members_.contains(&listed); }

 private:
  absl::flat_hash_map<uint64_t, Ledgers> by_key_;
  absl::flat_hash_map<uint64_t, Ledgers> by_job_;
  absl::flat_hash_set<const Listed*> members_;
};

}  // namespace

std::vector<Listed> NewestRun(const std::vector<Listed>& ledgers) {
  if (ledgers.empty()) return {};
  Run run(ledgers);
  run.Add(ledgers.back());
  absl::flat_hash_map<std::string_view, uint64_t> began_on;
  for (const Listed& listed : ledgers) {
    if (run.Has(listed)) began_on.try_emplace(HostOf(listed), StartOf(listed));
  }
  // Overlaps are not followed further, or one long-lived service would join every run into one.
  for (const Listed& other : ledgers) {
    const std::string_view clock = began_on.contains(HostOf(other)) ? HostOf(other) : HostOf(ledgers.back());
    if (other.end_unix_us >= began_on[clock]) run.Add(other);
  }
  std::vector<Listed> newest;
  std::ranges::copy_if(ledgers, std::back_inserter(newest),
                       [&](const Listed& listed) { return run.Has(listed); });
  return newest;
}

}  // namespace cudaledger::analyzer

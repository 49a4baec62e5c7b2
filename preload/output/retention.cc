// Groups the ledgers of a folder into runs, and removes the old ones.
#include <unistd.h>

#include <algorithm>

#include "preload/base/flat_map.h"
#include "preload/job/other_ledgers.h"
#include "preload/output/ledger_folder.h"

namespace cudaledger::preload {
namespace {

constexpr int kRunsKept = 20;
constexpr uint64_t kMinuteUs = 60'000'000;
constexpr uint64_t kLongRunUs = 10 * kMinuteUs;
constexpr uint64_t kLongRunKeptUs = 14 * 24 * 60 * kMinuteUs;

// Numbers the runs from the newest, as their ledgers are presented from the newest.
class RunCounter : NonCopyable {
 public:
  explicit RunCounter(const format::Header& newcomer) : previous_start_us_(newcomer.identity.start_unix_us) {
    Join(newcomer, 1);
  }
  ~RunCounter() {
    run_of_key_.Clear();
    start_of_rank_.Clear();
  }

  int RunOf(const OtherLedger& ledger) {
    const format::Header& header = ledger.header;
    int run = Known(header.identity.run_id);
    // All that one torchrun starts is one run, however often its workers change.
    if (run == 0 && (header.job_info.flags & format::JobInfo::kFromTorchrunAgent) != 0)
      run = Known(header.job_info.Agent());
    if (run == 0 && header.identity.run_id == 0) run = RunOfJob(ledger);
    const bool overlaps = header.identity.run_id == 0 && ledger.end_us > previous_start_us_;
    if (run == 0) run = overlaps ? runs_ : ++runs_;
    previous_start_us_ = header.identity.start_unix_us;
    Join(header, run);
    return run;
  }

  void Join(const format::Header& header, int run) {
    run_of_key_.Set({header.identity.run_id}, run);
    run_of_key_.Set({header.job_info.job}, run);
    run_of_key_.Set({header.job_info.Agent()}, run);
    start_of_rank_.Set(RankKey(header.job_info, run), header.identity.start_unix_us);
  }

 private:
  static Key RankKey(const format::JobInfo& job_info, int run) {
    return {format::Mix(format::Mix(job_info.job, static_cast<uint32_t>(job_info.rank)),
                        static_cast<uint32_t>(job_info.restart)),
            static_cast<uint32_t>(run)};
  }

  int Known(uint64_t key) {
    const int* run = key == 0 ? nullptr : run_of_key_.Find({key});
    return run == nullptr ? 0 : *run;
  }

  // Under an ID that can be reused, a rank that had ended before it began again is of an earlier run.
  int RunOfJob(const OtherLedger& ledger) {
    const format::JobInfo& job_info = ledger.header.job_info;
    const int run = Known(job_info.job);
    if (run == 0 || (job_info.flags & format::JobInfo::kReusableJob) == 0) return run;
    const uint64_t* again_us = start_of_rank_.Find(RankKey(job_info, run));
    return again_us != nullptr && ledger.end_us < *again_us ? 0 : run;
  }

  FlatMap<Key, int> run_of_key_;
  FlatMap<Key, uint64_t> start_of_rank_;
  int runs_ = 1;
  uint64_t previous_start_us_;
};

}  // namespace

void RemoveOldRuns(int folder, const format::Header& newcomer) {
  PrivateVector<OtherLedger> ledgers;
  ListOtherLedgers(folder, "", ledgers);
  // A ledger in use comes first, so that the ended processes of its run or job count as new.
  const auto order = [](const OtherLedger& ledger) {
    return std::pair(ledger.in_use, ledger.header.identity.start_unix_us);
  };
  std::sort(ledgers.begin(), ledgers.end(),
            [&](const OtherLedger& a, const OtherLedger& b) { return order(a) > order(b); });

  RunCounter counter(newcomer);
  for (const OtherLedger& old : ledgers) {
    if (old.in_use) {
      counter.Join(old.header, 1);
      continue;
    }
    const bool precious = old.end_us - old.header.identity.start_unix_us > kLongRunUs &&
                          old.end_us + kLongRunKeptUs > newcomer.identity.start_unix_us;
    if (counter.RunOf(old) > kRunsKept && !precious) unlinkat(folder, old.name, 0);
  }
  ledgers.Free();
}

}  // namespace cudaledger::preload

// Tells the present run's ledgers from those of an earlier one with the same job ID.
#include <sys/file.h>

#include "preload/base/lock.h"
#include "preload/job/other_ledgers.h"

namespace cudaledger::preload {
namespace {

constexpr int kMaxMillisecondsOfWaiting = 5000;

int OpenFolderOf(const char* ledger_path) {
  const Scratch<Path> folder;
  if (!folder || *ledger_path == '\0') return -1;
  return open(folder->Append(FolderOf(ledger_path)).Append("/").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

}  // namespace

Siblings::Siblings(const format::Header& own, const char* ledger_path, bool with_lock)
    : folder_(own.job_info.HasSiblings() ? OpenFolderOf(ledger_path) : -1) {
  if (!folder_) return;
  for (int waited = 0; with_lock && waited < kMaxMillisecondsOfWaiting; ++waited) {
    if (flock(folder_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    SleepMicroseconds(1000);
  }
  ListOtherLedgers(folder_.get(), HostInNames(own.identity).view(), ledgers_);

  const format::JobInfo& me = own.job_info;
  // What began before this rank's last ledger is of an earlier run.
  uint64_t last_time_us = 0;
  for (const OtherLedger& other : ledgers_) {
    const format::JobInfo& it = other.header.job_info;
    if (!other.in_use && it.job == me.job && it.rank == me.rank)
      last_time_us = std::max(last_time_us, other.header.identity.start_unix_us);
  }
  const OtherLedger* end = std::remove_if(ledgers_.begin(), ledgers_.end(), [&](const OtherLedger& other) {
    const format::JobInfo& it = other.header.job_info;
    const bool same_run =
        other.in_use || other.end_us > own.identity.start_unix_us || it.family == me.family ||
        (me.flags & format::JobInfo::kReusableJob) == 0 ||
        (it.ancestors[0] == me.ancestors[0] && other.header.identity.start_unix_us > last_time_us);
    return !it.HasSiblings() || !me.IsSiblingOf(it) || !same_run;
  });
  ledgers_.Truncate(static_cast<size_t>(end - ledgers_.begin()));
}

}  // namespace cudaledger::preload

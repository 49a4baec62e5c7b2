// Each process notes in its own ledger what it has printed, so nobody waits for a process that may be killed.
#include "analyzer/job/summary_lock.h"

#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "analyzer/discovery/listing.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kMaxMillisecondsOfWaiting = 5000;
static_assert(sizeof(format::Header) <= format::PrintedFindings::kOffset &&
              format::PrintedFindings::kOffset + sizeof(format::PrintedFindings) <= format::kBlockSize);

}  // namespace

SummaryLock::SummaryLock(std::string ledger_path, const format::JobInfo& job_info, int fd)
    : path_(std::move(ledger_path)), log_file_(LogFileOf(fd)) {
  const std::string folder = std::filesystem::path(path_).parent_path();
  folder_ = File(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (int waited = 0; waited < kMaxMillisecondsOfWaiting; ++waited) {
    if (flock(folder_.fd(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    usleep(1000);
  }
  std::vector<Listed> siblings = ListBeside(path_);
  std::erase_if(siblings, [&](const Listed& other) { return !job_info.IsSiblingOf(other.job_info); });
  siblings = NewestRun(siblings);
  const auto is_own = [&](const Listed& listed) { return listed.job_info.process == job_info.process; };
  if (std::ranges::none_of(siblings, is_own)) return;
  for (const Listed& sibling : siblings) {
    const absl::StatusOr<File> file = File::Open(sibling.path);
    format::PrintedFindings printed{};
    if (!file.ok() ||
        file->ReadAt(format::PrintedFindings::kOffset, &printed, sizeof printed) != sizeof printed)
      continue;
    if (printed.summarised == 0 || printed.log_file != log_file_) continue;
    ++earlier_;
    for (const auto& entry :
         std::span(printed.entries, std::min<size_t>(printed.count, std::size(printed.entries))))
      printed_[entry.key] = std::max(printed_[entry.key], entry.weight);
  }
}

void SummaryLock::MarkPrinted(const PrintedAmounts& amounts) const {
  format::PrintedFindings printed{};
  printed.summarised = 1;
  printed.log_file = log_file_;
  for (const auto& [key, weight] : amounts) {
    if (printed.count < std::size(printed.entries)) printed.entries[printed.count++] = {key, weight};
  }
  const absl::StatusOr<File> file = File::Open(path_, true);
  if (!file.ok()) return;
  // If this fails, the others only repeat more.
  constexpr size_t kStart = offsetof(format::PrintedFindings, summarised);
  [[maybe_unused]] const ssize_t written =
      pwrite(file->fd(), reinterpret_cast<const char*>(&printed) + kStart, sizeof printed - kStart,
             format::PrintedFindings::kOffset + kStart);
}

}  // namespace cudaledger::analyzer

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

Turn::Turn(std::string ledger_path, const format::JobInfo& member, int fd)
    : path_(std::move(ledger_path)), log_file_(LogFileOf(fd)) {
  const std::string folder = std::filesystem::path(path_).parent_path();
  folder_ = File(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (int waited = 0; waited < kMaxMillisecondsOfWaiting; ++waited) {
    if (flock(folder_.fd(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    usleep(1000);
  }
  std::vector<Listed> siblings = ListBeside(path_);
  std::erase_if(siblings, [&](const Listed& other) { return !member.IsSiblingOf(other.job_info); });
  siblings = NewestRun(siblings);
  const auto is_own = [&](const Listed& listed) { return listed.job_info.process == member.process; };
  if (std::ranges::none_of(siblings, is_own)) return;
  for (const Listed& sibling : siblings) {
    const absl::StatusOr<File> file = File::Open(sibling.path);
    format::PrintedFindings told{};
    if (!file.ok() || file->ReadAt(format::PrintedFindings::kOffset, &told, sizeof told) != sizeof told)
      continue;
    if (told.summarised == 0 || told.log_file != log_file_) continue;
    ++earlier_;
    for (const auto& entry : std::span(told.entries, std::min<size_t>(told.count, std::size(told.entries))))
      told_[entry.key] = std::max(told_[entry.key], entry.weight);
  }
}

void Turn::Tell(const Topics& topics) const {
  format::PrintedFindings told{};
  told.summarised = 1;
  told.log_file = log_file_;
  for (const auto& [key, weight] : topics) {
    if (told.count < std::size(told.entries)) told.entries[told.count++] = {key, weight};
  }
  const absl::StatusOr<File> file = File::Open(path_, true);
  if (!file.ok()) return;
  // If this fails, the others only repeat more.
  constexpr size_t kStart = offsetof(format::PrintedFindings, summarised);
  [[maybe_unused]] const ssize_t written =
      pwrite(file->fd(), reinterpret_cast<const char*>(&told) + kStart, sizeof told - kStart,
             format::PrintedFindings::kOffset + kStart);
}

}  // namespace cudaledger::analyzer

// Parses a process's maps, stat and status in /proc.
#include "analyzer/os/proc.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxList = 256 << 20;
constexpr std::string_view kDeleted = " (deleted)";

}  // namespace

std::string ProcPath(pid_t pid, std::string_view name) { return fmt::format("/proc/{}/{}", pid, name); }

std::optional<ProcessStatus> StatusOfProcess(pid_t pid) {
  // Counted from the field after the name, which is in brackets and may hold anything.
  constexpr size_t kState = 0, kParent = 1, kFlags = 6, kThreads = 17, kPendingSignals = 28;
  constexpr uint64_t kExitingOrKilled = 0x404;  // PF_EXITING and PF_SIGNALED.
  const std::string line = ReadWholeFile(ProcPath(pid, "stat"), 4096).value_or("");
  const size_t open = line.find('('), close = line.rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = absl::StrSplit(line.substr(close + 2), ' ');
  ProcessStatus status{line.substr(open + 1, close - open - 1)};
  uint64_t flags = 0, pending = 0;
  if (fields.size() <= kPendingSignals || !absl::SimpleAtoi(fields[kParent], &status.parent) ||
      !absl::SimpleAtoi(fields[kFlags], &flags) || !absl::SimpleAtoi(fields[kPendingSignals], &pending))
    return std::nullopt;
  status.exiting = (flags & kExitingOrKilled) != 0 || (pending >> (SIGKILL - 1) & 1) != 0;
  status.state = fields[kState][0];
  // The first thread may have ended while others run on.
  status.ended = fields[kState] == "Z" && (fields[kThreads] == "0" || fields[kThreads] == "1");
  return status;
}

bool HasEndedOrIsEnding(pid_t pid) {
  const std::vector<pid_t> threads = ThreadsOf(pid);
  if (threads.empty()) return !StatusOfProcess(pid);
  return std::ranges::all_of(threads, [](pid_t thread) {
    const std::optional<ProcessStatus> status = StatusOfProcess(thread);
    return !status || status->exiting;
  });
}

pid_t InnermostPid(pid_t pid) {
  const std::string status = ReadWholeFile(ProcPath(pid, "status"), kMaxList).value_or("");
  for (const absl::string_view line : absl::StrSplit(status, '\n')) {
    if (pid_t id = 0;
        absl::StartsWith(line, "NStgid:") && absl::SimpleAtoi(line.substr(line.rfind('\t') + 1), &id))
      return id;
  }
  return 0;
}

static std::vector<pid_t> IdsIn(const std::string& folder) {
  std::vector<pid_t> pids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (pid_t pid = 0; absl::SimpleAtoi(entry->path().filename().string(), &pid)) pids.push_back(pid);
  }
  return pids;
}

std::vector<pid_t> AllProcesses() { return IdsIn("/proc"); }

std::vector<pid_t> ThreadsOf(pid_t pid) { return IdsIn(ProcPath(pid, "task")); }

absl::StatusOr<std::vector<MappedFile>> MappedFiles(pid_t pid) {
  errno = 0;
  const absl::StatusOr<std::string> list = ReadWholeFile(ProcPath(pid, "maps"), kMaxList);
  if (!list.ok()) {
    if (errno == ENOENT || errno == ESRCH) return absl::NotFoundError(list.status().message());
    if (errno == EACCES || errno == EPERM) return absl::PermissionDeniedError(list.status().message());
    return list.status();
  }
  std::vector<MappedFile> files;
  for (const absl::string_view piece : absl::StrSplit(*list, '\n')) {
    const std::string line(piece);
    uint64_t start = 0, end = 0, offset = 0, inode = 0;
    char access[5] = {};
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers.
    const int read = std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64, &start,
                                 &end, access, &offset, &inode);
    const size_t slash = line.find('/');
    if (read != 5 || offset != 0 || slash == std::string::npos) continue;
    MappedFile file{absl::StrReplaceAll(line.substr(slash), {{"\\012", "\n"}}), line.ends_with(kDeleted),
                    access[3] == 's', inode, ProcPath(pid, fmt::format("map_files/{:x}-{:x}", start, end))};
    if (file.deleted) file.path.resize(file.path.size() - kDeleted.size());
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace cudaledger::analyzer

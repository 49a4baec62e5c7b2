// Checks the header, and works out the process's state.
#include "analyzer/ledger/header.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "analyzer/os/proc.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kTries = 4;

bool IsSound(const format::Header& header) {
  const format::Status& status = header.status;
  const auto counters = {status.blocks,
                         status.ending,
                         status.code,
                         status.end_us,
                         status.gaps,
                         status.unrecorded_creates,
                         status.unmatched_releases};
  return header.min_reader_version == ~header.min_reader_version_inverted &&
         header.identity.checksum == format::ChecksumOf(&header.identity, sizeof header.identity) &&
         header.identity.block_size == format::kBlockSize &&
         header.identity.start_unix_us < uint64_t{1} << 60 &&
         std::ranges::all_of(counters, &format::Counter::Valid) && status.blocks.Get() != 0;
}

bool WrittenSinceBoot(const format::Identity& identity) {
  static const std::string kBootId =
      ReadWholeFile("/proc/sys/kernel/random/boot_id", 64).value_or("").substr(0, 36);
  return !kBootId.empty() && std::memcmp(identity.boot_id, kBootId.data(), kBootId.size()) == 0;
}

bool WrittenOnThisMachine(const format::Identity& identity) {
  return WrittenSinceBoot(identity) || WrittenUnderThisHostName(identity);
}

// `process` is a folder of /proc.
bool IsInWritersPidNamespace(const std::string& process, const format::Header& header) {
  struct stat space {};
  return WrittenSinceBoot(header.identity) && stat((process + "/ns/pid").c_str(), &space) == 0 &&
         header.pid_namespace.Get() == space.st_ino;
}

// The driver keeps a dead process's mappings, and so its lock, while a forked child has the device open.
// Only a reader to whom the process's ID means the same can tell.
bool IsKnownToHaveEnded(const format::Header& header) {
  if (!IsInWritersPidNamespace("/proc/self", header)) return false;
  const auto pid = static_cast<pid_t>(header.identity.pid);
  if (kill(pid, 0) != 0) return errno == ESRCH;
  return StatusOfProcess(pid).value_or(ProcessStatus()).ended;
}

// By inode: the processes that have a ledger's file mapped privately, and not also shared as its writer has.
std::multimap<uint64_t, pid_t> FindMarkedChildren() {
  std::multimap<uint64_t, pid_t> children;
  for (const pid_t pid : AllProcesses()) {
    std::map<uint64_t, bool> shared;
    for (const MappedFile& mapped : MappedFiles(pid).value_or(std::vector<MappedFile>())) {
      if (mapped.path.ends_with(format::kExtension)) shared[mapped.inode] |= mapped.shared;
    }
    for (const auto& [inode, is_writer] : shared) {
      if (!is_writer) children.emplace(inode, pid);
    }
  }
  return children;
}

// If this fails, the report only knows less about the end.
void WriteStatus(const File& file, const format::Status& status) {
  [[maybe_unused]] const ssize_t written =
      pwrite(file.fd(), &status, sizeof status, offsetof(format::Header, status));
}

}  // namespace

absl::StatusOr<format::Header> ReadHeader(const File& file, std::string_view path) {
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("{}: {}", path, why));
  };
  format::Header header{};
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const size_t size = file.ReadAt(0, &header, sizeof header);
    if (size == 0) return refuse("the file is empty");
    if (std::memcmp(header.magic, format::kMagic, std::min(size, sizeof format::kMagic)) != 0)
      return refuse("not a cudaledger ledger");
    if (size < sizeof header)
      return refuse(fmt::format("the ledger is cut short after {} bytes; copy it again", size));
    if (header.min_reader_version == ~header.min_reader_version_inverted &&
        header.min_reader_version > format::kVersion) {
      return refuse(fmt::format(
          "the ledger is in the newer format version {}, and this cudaledger reads up to {}; upgrade it",
          header.min_reader_version, format::kVersion));
    }
    if (IsSound(header)) return header;
  }
  return refuse("the ledger's header is damaged");
}

bool IsInUse(const File& file) {
  if (flock(file.fd(), LOCK_SH | LOCK_NB) == 0) {
    flock(file.fd(), LOCK_UN);
    return false;
  }
  if (errno != EWOULDBLOCK) return false;
  const absl::StatusOr<format::Header> header = ReadHeader(file, "");
  // A process that has stopped recording keeps the file mapped, and so its lock.
  return !header.ok() ||
         (static_cast<format::ExitKind>(header->status.ending.Get()) != format::ExitKind::kStoppedRecording &&
          !IsKnownToHaveEnded(*header));
}

pid_t FindWriter(const format::Header& header) {
  const auto own_id = static_cast<pid_t>(header.identity.pid);
  // Ledgers of release 0.1 do not name the namespace.
  if (header.pid_namespace.Get() == 0 || IsInWritersPidNamespace("/proc/self", header)) return own_id;
  for (const pid_t pid : AllProcesses()) {
    if (IsInWritersPidNamespace(ProcPath(pid, ""), header) && InnermostPid(pid) == own_id) return pid;
  }
  return 0;
}

bool WrittenUnderThisHostName(const format::Identity& identity) {
  char host[sizeof identity.host] = {};
  gethostname(host, sizeof host - 1);
  return std::memcmp(identity.host, host, sizeof host) == 0;
}

std::vector<Child> SurvivingChildren(const format::Header& header, State state) {
  if (state == State::kRunning || header.has_forked.Get() != 1 || !WrittenSinceBoot(header.identity))
    return {};
  // One search serves all the ledgers of a report.
  constexpr uint64_t kFreshUs = 1'000'000;
  static thread_local std::multimap<uint64_t, pid_t> marked;
  static thread_local uint64_t searched_us = 0;
  if (UnixMicroseconds() - searched_us > kFreshUs) {
    marked = FindMarkedChildren();
    searched_us = UnixMicroseconds();
  }
  std::vector<Child> children;
  for (auto [child, end] = marked.equal_range(header.identity.inode); child != end; ++child) {
    if (const std::optional<ProcessStatus> status = StatusOfProcess(child->second); status && !status->ended)
      children.push_back({child->second, status->name});
  }
  return children;
}

State StateOf(const format::Header& header, const File& file, bool in_use) {
  switch (static_cast<format::ExitKind>(header.status.ending.Get())) {
    case format::ExitKind::kExit:
      return State::kExited;
    case format::ExitKind::kSignal:
      return State::kDied;
    case format::ExitKind::kNone:
      if (in_use) return State::kRunning;
      // A copy has no lock, whether or not its process lives.
      return file.Stat().st_ino == header.identity.inode && WrittenOnThisMachine(header.identity)
                 ? State::kDied
                 : State::kUnknown;
    default:
      return in_use ? State::kRunning : State::kUnknown;
  }
}

uint64_t DurationOf(const format::Header& header, const File& file, State state) {
  if (header.status.ending.Get() != 0 && state != State::kRunning) return header.status.end_us.Get();
  if (state == State::kUnknown) return 0;
  const timespec changed = file.Stat().st_mtim;
  const uint64_t end = state == State::kRunning ? UnixMicroseconds()
                                                : static_cast<uint64_t>(changed.tv_sec) * 1'000'000 +
                                                      static_cast<uint64_t>(changed.tv_nsec) / 1000;
  return end - std::min(end, header.identity.start_unix_us);
}

uint64_t UnixMicroseconds() {
  return static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch() /
                               std::chrono::microseconds(1));
}

void NoteDeath(format::Status& status, uint64_t duration_us) {
  if (static_cast<format::ExitKind>(status.ending.Get()) != format::ExitKind::kNone) return;
  status.end_us.Set(std::min(duration_us, format::Counter::kLimit - 1));
  status.code.Set(0);
  status.ending.Set(static_cast<uint64_t>(format::ExitKind::kSignal));
}

void StampIfDied(const File& file, format::Header header, bool in_use) {
  if (StateOf(header, file, in_use) != State::kDied) return;
  NoteDeath(header.status, DurationOf(header, file, State::kDied));
  WriteStatus(file, header.status);
}

void StampEnding(const std::string& path, int wait_status) {
  const absl::StatusOr<File> file = File::Open(path, true);
  if (!file.ok() || IsInUse(*file)) return;
  absl::StatusOr<format::Header> header = ReadHeader(*file, path);
  if (!header.ok()) return;
  format::Status& status = header->status;
  const bool killed = WIFSIGNALED(wait_status);
  if (static_cast<format::ExitKind>(status.ending.Get()) != format::ExitKind::kExit)
    status.end_us.Set(DurationOf(*header, *file, State::kRunning));
  status.code.Set(static_cast<uint64_t>(killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status)));
  status.ending.Set(static_cast<uint64_t>(killed ? format::ExitKind::kSignal : format::ExitKind::kExit));
  WriteStatus(*file, status);
}

}  // namespace cudaledger::analyzer

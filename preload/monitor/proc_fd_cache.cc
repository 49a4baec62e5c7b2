// Separates the sampler's descriptors from the program's.
#include "preload/monitor/proc_fd_cache.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "preload/base/proc_files.h"
#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {
namespace {

constexpr long kCloseRange = 436;  // The call's number on every processor, since Linux 5.9.
constexpr unsigned kCloseRangeUnshare = 2;
constexpr rlim_t kHighNumber = 1000;
constexpr rlim_t kNumbersNeeded = 2 * ProcFdCache::kNames;

int Open(const char* path) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
}

// Calls `visit(number)` for each descriptor that the /proc folder lists.
template <class Visitor>
bool ForEachListed(int folder, std::span<char> buffer, Visitor visit) {
  return syscall(SYS_lseek, folder, 0, SEEK_SET) == 0 && ForEachEntry(folder, buffer, [&](const char* name) {
           visit(static_cast<int>(std::strtol(name, nullptr, 10)));
         });
}

// The copies in a new table would keep the program's pipes and locks open.
void CloseCopies() {
  alignas(dirent64) char buffer[4096];
  syscall(SYS_close, 0);
  const int folder = Open("/proc/thread-self/fd");
  const bool listed = folder >= 0 && ForEachListed(folder, buffer, [&](int fd) {
                        if (fd != folder) syscall(SYS_close, fd);
                      });
  syscall(SYS_close, folder);
  if (listed || syscall(kCloseRange, 0, ~0U, 0) == 0) return;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (rlim_t fd = 0; fd < std::min<rlim_t>(limit.rlim_max, 1 << 20); ++fd) syscall(SYS_close, fd);
}

std::string_view ReadFrom(int fd, std::span<char> buffer) {
  const long size = fd < 0 ? 0 : std::max(syscall(SYS_pread64, fd, buffer.data(), buffer.size() - 1, 0), 0L);
  buffer[static_cast<size_t>(size)] = '\0';
  return {buffer.data(), static_cast<size_t>(size)};
}

}  // namespace

void ProcFdCache::LeaveProgramsTable() {
  // Containers refuse the first. The second is tried last, since an older filter may kill for a newer call.
  has_own_table_ = syscall(SYS_unshare, CLONE_FILES) == 0;
  if (has_own_table_) CloseCopies();
  has_own_table_ = has_own_table_ || syscall(kCloseRange, 0, ~0U, kCloseRangeUnshare) == 0;
  if (rlimit limit; getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= 8 * kNumbersNeeded)
    UniqueFd::min_high_number = static_cast<int>(std::min(kHighNumber, limit.rlim_cur - kNumbersNeeded));
}

void ProcFdCache::Keep(Name name, const char* path) {
  // With so low a limit, the program may need every number.
  if (!has_own_table_ && UniqueFd::min_high_number == 0) return;
  File& file = files_[name];
  const int fd = UniqueFd::OpenAtHighNumber(path, O_RDONLY | O_CLOEXEC);
  struct stat identity;
  if (fd < 0 || syscall(SYS_fstat, fd, &identity) != 0) return;
  file.device = identity.st_dev;
  file.inode = identity.st_ino;
  file.fd = fd;
}

int ProcFdCache::Check(File& file) const {
  if (has_own_table_ || file.fd < 0) return file.fd;
  struct stat found;
  if (syscall(SYS_fstat, file.fd.load(), &found) != 0 || found.st_dev != file.device ||
      found.st_ino != file.inode)
    file.fd = -1;
  return file.fd;
}

std::string_view ProcFdCache::Read(Name name, std::span<char> buffer) {
  return ReadFrom(Check(files_[name]), buffer);
}

std::string_view ProcFdCache::ReadOnce(const char* path, std::span<char> buffer) {
  const int fd = Open(path);
  const std::string_view text = ReadFrom(fd, buffer);
  if (fd >= 0) syscall(SYS_close, fd);
  return text;
}

std::optional<uint64_t> ProcFdCache::CountDescriptors(std::span<char> buffer) {
  // Since Linux 6.2 the folder's size is the number.
  struct stat folder;
  uint64_t count = stat("/proc/self/fd", &folder) == 0 ? static_cast<uint64_t>(folder.st_size) : 0;
  if (const int fd = count == 0 ? Check(files_[kDescriptors]) : -1;
      fd >= 0 && !ForEachListed(fd, buffer, [&](int) { ++count; })) {
    return std::nullopt;
  }
  // The folder is the first thread's, and is empty once that has ended.
  if (count == 0) return std::nullopt;
  for (File& file : files_) count -= !has_own_table_ && Check(file) >= 0 && count != 0 ? 1 : 0;
  return count;
}

void ProcFdCache::CloseIfInProgramsTable() {
  for (File& file : files_) {
    if (file.fd >= 0 && !has_own_table_ && Check(file) >= 0) syscall(SYS_close, file.fd.exchange(-1));
  }
}

}  // namespace cudaledger::preload

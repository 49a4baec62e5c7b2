// Creates the ledger's file without following a link, replacing a file or showing a half-made one.
#include "preload/output/ledger_folder.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <cinttypes>

#include "config/ledger_folders.h"
#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/base/proc_files.h"
#include "preload/base/scoped_guards.h"
#include "preload/job/job_info.h"
#include "preload/job/other_ledgers.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {
namespace {

// Not an errno value: the file system may refuse a store into a preallocated mapping, which is a SIGBUS.
constexpr int kStoresMayFault = -1;
constexpr uint32_t kBtrfs = 0x9123683E;

Path requested_folder;
bool away_from_requested = false;

FileOwner LedgerOwner() {
  return FileOwner::Find(StartingVariable("SUDO_UID"), StartingVariable("SUDO_GID"));
}

format::Identity MakeIdentity(uint64_t start_unix_us) {
  format::Identity identity{};
  identity.pid = static_cast<uint32_t>(getpid());
  identity.writer_version = format::kVersion;
  identity.block_size = format::kBlockSize;
  identity.start_unix_us = start_unix_us;
  if (const char* run = TextSetting(Setting::kRunId); *run != '\0') identity.run_id = format::MixText(0, run);
  ReadFile("/proc/sys/kernel/random/boot_id", {identity.boot_id, 36});
  gethostname(identity.host, sizeof identity.host - 1);
  return identity;
}

int MakeFolders(Path& path) {
  // A Path cuts off what does not fit, which would name another folder.
  if (path.size() + NAME_MAX >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  for (size_t end = 1; end <= path.size(); ++end) {
    const char next = path.data()[end];
    if (next != '/' && next != '\0') continue;
    path.data()[end] = '\0';
    const bool made = mkdir(path.c_str(), 0777) == 0;
    const int error = made || errno == EEXIST || access(path.c_str(), F_OK) == 0 ? 0 : errno;
    if (made)
      LedgerOwner().Give(UniqueFd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)).get());
    path.data()[end] = next;
    if (error != 0) {
      errno = error;
      return -1;
    }
  }
  return open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool StoresMayFault(int fd) {
  struct statfs system;
  if (fstatfs(fd, &system) != 0) return false;
  const auto type = static_cast<uint32_t>(system.f_type);
  // Btrfs writes in place if it is told so while the file is empty.
  if (int flags = FS_NOCOW_FL; type == kBtrfs) return ioctl(fd, FS_IOC_SETFLAGS, &flags) != 0;
  return std::ranges::find(kUnsafeFileSystems, type) != std::end(kUnsafeFileSystems);
}

int RenameIfFree(int folder, const char* from, const char* to) {
  if (syscall(SYS_renameat2, folder, from, folder, to, RENAME_NOREPLACE) == 0) return 0;
  if (errno == EEXIST) return errno;
  if (linkat(folder, from, folder, to, 0) == 0) return unlinkat(folder, from, 0) == 0 ? 0 : errno;
  if (errno == EEXIST) return errno;
  // On a file system that can do neither, the name is claimed first.
  if (!UniqueFd(openat(folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) return errno;
  return renameat(folder, from, folder, to) == 0 ? 0 : errno;
}

// Has `fill(fd)` write a hidden file, then gives it the first free name and appends that to `path`.
template <class Fill>
int CreateIn(int folder, const format::Identity& identity, Path& path, Fill fill) {
  Name hidden;
  hidden.Format(".%u.%" PRIx64 ".new", identity.pid,
                ClockMicroseconds(CLOCK_REALTIME) ^ reinterpret_cast<uintptr_t>(&hidden));
  const UniqueFd file(openat(folder, hidden.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return errno;
  fchmod(file.get(), 0600);
  LedgerOwner().Give(file.get());
  int error = fill(file.get());

  Name name;
  AppendPlain(name, program_invocation_short_name);
  name.Append(name.empty() ? "program" : "").Append(HostInNames(identity).view());
  const size_t stem = name.Format("%u", identity.pid).size();
  for (int attempt = 1; error == 0; ++attempt) {
    name.Truncate(stem);
    if (attempt > 1) name.Format("-%d", attempt);
    error = RenameIfFree(folder, hidden.c_str(), name.Append(format::kExtension).c_str());
    if (error == 0) {
      path.Append(path.view().ends_with('/') ? "" : "/").Append(name.view());
      return 0;
    }
    if (error == EEXIST) error = 0;
  }
  unlinkat(folder, hidden.c_str(), 0);
  return error;
}

int Start(int fd, const format::Header& header, LedgerFile& file) {
  const int error = file.Start(fd, header.identity, NumberSetting(Setting::kMaxSize));
  if (error == 0) Publish(file.header().job_info, header.job_info);
  return error;
}

int StartIn(int folder, const format::Header& header, Path& path, LedgerFile& file) {
  if (folder < 0) return errno;
  const int error = CreateIn(folder, header.identity, path, [&](int fd) {
    return StoresMayFault(fd) ? kStoresMayFault : Start(fd, header, file);
  });
  if (error == 0) {
    file.SetPath(path.view());
  } else {
    file.Abandon();
  }
  return error;
}

}  // namespace

bool CreateLedgerFile(LedgerFile& file, uint64_t start_unix_us) {
  const Scratch<Path> path;
  const Scratch<Path> refused;
  const Scratch<format::Header> header;
  if (!path || !refused || !header) {
    PrintLine("cudaledger: warning: there is no memory for a ledger; nothing is tracked");
    return false;
  }
  header->identity = MakeIdentity(start_unix_us);
  ReadLauncher(header->job_info);
  ReadAncestors(header->identity, header->job_info);
  int first_error = 0;
  bool placed = false;
  away_from_requested = false;

  if (const char* output = TextSetting(Setting::kOutput); *output != '\0') {
    requested_folder.Truncate(0);
    if (*output != '/' && *StartingFolder() != '\0') requested_folder.Format("%s/", StartingFolder());
    path->Assign(requested_folder.Append(output).view());
    first_error = StartIn(UniqueFd(MakeFolders(*path)).get(), *header, *path, file);
    placed = first_error == 0;
    away_from_requested = !placed;
    refused->Assign(requested_folder.view());
  }
  for (const char* prefix : kPrivateFolders) {
    if (placed) break;
    path->Truncate(0).Format("%s%u", prefix, LedgerOwner().user);
    const UniqueFd folder(OpenPrivateFolder(path->c_str(), LedgerOwner(), true));
    if (folder) RemoveOldRuns(folder.get(), *header);
    const int error = StartIn(folder.get(), *header, *path, file);
    placed = error == 0;
    if (first_error == 0) refused->Assign(path->view());
    if (first_error == 0) first_error = error;
  }
  if (first_error == 0) return true;

  const bool in_memory = !placed && Start(-1, *header, file) == 0;
  const char* cause = first_error == kStoresMayFault
                          ? "a mapped file on its file system could crash the program"
                      : first_error == EFBIG ? "the file size limit, ulimit -f, is too low"
                                             : strerror(first_error);
  // Such a file system can take a finished ledger, so MoveLedgerToOutput will put it there.
  const bool moves_at_exit = placed && away_from_requested && first_error == kStoresMayFault;
  PrintLine("cudaledger: warning: cannot keep a ledger in %s (%s); %s%s%s", refused->c_str(), cause,
            placed      ? "using "
            : in_memory ? "keeping it in memory, for the summary at exit"
                        : "nothing is tracked",
            placed ? path->c_str() : "", moves_at_exit ? " until the process ends" : "");
  return placed || in_memory;
}

bool MoveLedgerToOutput(LedgerFile& file, Path& path) {
  const Scratch<Path> spare;
  if (!away_from_requested || !spare) return false;
  const UniqueFd folder(MakeFolders(path.Assign(requested_folder.view())));
  const auto copy = [&](int fd) { return file.CopyTo(fd) ? 0 : EIO; };
  if (!folder || CreateIn(folder.get(), file.header().identity, path, copy) != 0) return false;
  if (file.Locate(*spare)) unlink(spare->c_str());
  return true;
}

}  // namespace cudaledger::preload

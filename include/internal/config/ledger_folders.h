// Where ledgers go when no folder is asked for, and whose they are.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

namespace cudaledger {

// Each user's own folders; the user ID follows. The first is the default. A ledger also goes to the first
// that works if the folder asked for cannot be used.
inline constexpr const char* kPrivateFolders[] = {"/var/tmp/cudaledger-", "/dev/shm/cudaledger-"};

// File systems that may refuse a store into a preallocated mapping, by their statfs type:
// NFS, SMB (three kinds), FUSE, Ceph, Lustre, GPFS, BeeGFS, AFS (two), ZFS, bcachefs.
inline constexpr uint32_t kUnsafeFileSystems[] = {0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x65735546,
                                                  0x00C36400, 0x0BD00BD0, 0x47504653, 0x19830326, 0x5346414F,
                                                  0x6B414653, 0x2FC12FC1, 0xCA451A4E};

struct FileOwner {
  // Under sudo, ledgers belong to the user who typed the command. The arguments may be null.
  static FileOwner Find(const char* sudo_uid, const char* sudo_gid) {
    const auto number = [](const char* text) {
      return text == nullptr ? 0U : static_cast<unsigned>(std::strtoul(text, nullptr, 10));
    };
    if (geteuid() == 0 && number(sudo_uid) != 0) return {number(sudo_uid), number(sudo_gid)};
    return {geteuid(), getegid()};
  }

  // A failure leaves the file with its maker, who can still use it.
  bool Give(int fd) const { return user == geteuid() || fchown(fd, user, group) == 0; }

  uid_t user;
  gid_t group;
};

// Opens a private folder, or gives -1 and sets errno. Its parent is open to all, so someone else may
// have put a link or a folder of their own under its name.
inline int OpenPrivateFolder(const char* path, FileOwner owner, bool create) {
  const bool made = create && mkdir(path, 0700) == 0;
  if (create && !made && errno != EEXIST) return -1;
  const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0) return -1;
  if (made) owner.Give(fd);
  struct stat folder;
  if (fstat(fd, &folder) == 0 && folder.st_uid == owner.user && (folder.st_mode & 022) == 0) return fd;
  close(fd);
  errno = EACCES;
  return -1;
}

// Tells one log file from another. A launcher joins its ranks' pipes, so these and terminals are all 0.
inline uint64_t LogFileOf(int fd) {
  struct stat file;
  return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? file.st_ino : 0;
}

}  // namespace cudaledger

// Opens, reads and writes files, with errors that name the file.
#include "analyzer/os/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ext/stdio_filebuf.h>

namespace cudaledger::analyzer {
namespace {

bool WriteAll(const File& file, const FileWriter& write) {
  __gnu_cxx::stdio_filebuf<char> buffer(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0), std::ios::out);
  std::ostream out(&buffer);
  write(out);
  return buffer.pubsync() == 0 && out.good();
}

std::string UnfinishedName(const std::string& path) { return fmt::format("{}.{}.new", path, getpid()); }

}  // namespace

absl::Status FileError(std::string_view path) {
  return absl::UnavailableError(fmt::format("{}: {}", path, std::strerror(errno)));
}

absl::StatusOr<File> File::Open(const std::string& path, bool writable) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0) return FileError(path);
  if (!S_ISREG(status.st_mode))
    return absl::InvalidArgumentError(fmt::format("{}: not a regular file", path));
  File file(open(path.c_str(), (writable ? O_RDWR | O_NOFOLLOW : O_RDONLY) | O_NONBLOCK | O_CLOEXEC));
  if (file.fd() < 0) return FileError(path);
  return file;
}

File::~File() {
  if (fd_ >= 0) close(fd_);
}

struct stat File::Stat() const {
  struct stat status {};
  fstat(fd_, &status);
  return status;
}

size_t File::ReadAt(uint64_t offset, void* data, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t got =
        pread(fd_, static_cast<char*>(data) + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) break;
    if (got > 0) done += static_cast<size_t>(got);
  }
  return done;
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path, size_t most_bytes) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.fd() < 0) return FileError(path);
  std::string content;
  char buffer[8192];
  for (ssize_t got; (got = read(file.fd(), buffer, sizeof buffer)) != 0;) {
    if (got < 0 && errno != EINTR) return FileError(path);
    if (got > 0) content.append(buffer, static_cast<size_t>(got));
    if (content.size() > most_bytes)
      return absl::InvalidArgumentError(fmt::format("{}: larger than {} bytes", path, most_bytes));
  }
  return content;
}

absl::Status CheckWritable(const std::string& path) {
  struct stat old;
  if (stat(path.c_str(), &old) == 0 && S_ISDIR(old.st_mode))
    return absl::InvalidArgumentError(fmt::format("{}: is a folder; name a file", path));
  // A link or a device is written in place, and a dangling link makes its target.
  if (lstat(path.c_str(), &old) == 0 && !S_ISREG(old.st_mode))
    return access(path.c_str(), W_OK) == 0 || errno == ENOENT ? absl::OkStatus() : FileError(path);
  const std::string unfinished = UnfinishedName(path);
  if (File(open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)).fd() < 0)
    return FileError(path);
  unlink(unfinished.c_str());
  return absl::OkStatus();
}

absl::Status WriteWholeFile(const std::string& path, const FileWriter& write, mode_t mode) {
  struct stat old;
  const bool exists = lstat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const File file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
    return file.fd() >= 0 && WriteAll(file, write) ? absl::OkStatus() : FileError(path);
  }
  const std::string unfinished = UnfinishedName(path);
  const File file(
      open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & mode : mode));
  if (file.fd() < 0) return FileError(path);
  if (WriteAll(file, write) && rename(unfinished.c_str(), path.c_str()) == 0) return absl::OkStatus();
  absl::Status failure = FileError(path);
  unlink(unfinished.c_str());
  return failure;
}

}  // namespace cudaledger::analyzer

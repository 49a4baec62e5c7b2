// An open file. It is read, not mapped, so that one cut short meanwhile cannot crash the analyzer.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

class File {
 public:
  // Refuses anything but a regular file, and never blocks on a FIFO.
  static absl::StatusOr<File> Open(const std::string& path, bool writable = false);

  explicit File(int fd) : fd_(fd) {}
  File(File&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~File();

  int fd() const { return fd_; }
  struct stat Stat() const;
  // Returns how many bytes there were.
  size_t ReadAt(uint64_t offset, void* data, size_t size) const;

 private:
  int fd_;
};

// Reads to the end; a pipe will do.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path, size_t most_bytes);

// Replaces a regular file only once the new content is whole. `mode` is for a new file.
using FileWriter = std::function<void(std::ostream&)>;
absl::Status WriteWholeFile(const std::string& path, const FileWriter& write, mode_t mode);

// Not OK if WriteWholeFile would fail for want of a folder or a permission. Changes nothing.
absl::Status CheckWritable(const std::string& path);

// "PATH: what errno says".
absl::Status FileError(std::string_view path);

}  // namespace cudaledger::analyzer

// Parses /proc/PID/maps.
#include "analyzer/read/mappings.h"

#include <fmt/core.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/read/file.h"

namespace cudaledger {
namespace {

constexpr size_t kLongestList = 256 << 20;
constexpr std::string_view kDeleted = " (deleted)";

}  // namespace

std::string ProcPath(pid_t pid, std::string_view name) { return fmt::format("/proc/{}/{}", pid, name); }

absl::StatusOr<std::vector<MappedFile>> MappedFiles(pid_t pid) {
  errno = 0;
  const absl::StatusOr<std::string> list = ReadWholeFile(ProcPath(pid, "maps"), kLongestList);
  if (!list.ok()) {
    if (errno == ENOENT || errno == ESRCH) return absl::NotFoundError(list.status().message());
    if (errno == EACCES || errno == EPERM) return absl::PermissionDeniedError(list.status().message());
    return list.status();
  }
  std::vector<MappedFile> files;
  for (const absl::string_view piece : absl::StrSplit(*list, '\n')) {
    const std::string line(piece);
    uint64_t start = 0, end = 0, offset = 0;
    char access[5] = {};
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers.
    const int read =
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64, &start, &end, access, &offset);
    const size_t slash = line.find('/');
    if (read != 4 || offset != 0 || slash == std::string::npos) continue;
    MappedFile file{absl::StrReplaceAll(line.substr(slash), {{"\\012", "\n"}}), line.ends_with(kDeleted),
                    access[3] == 's', ProcPath(pid, fmt::format("map_files/{:x}-{:x}", start, end))};
    if (file.deleted) file.path.resize(file.path.size() - kDeleted.size());
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace cudaledger

// Copies the file and removes the original, since the folders are on different file systems.
#include "analyzer/ledger/move.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

std::string FreeName(const std::filesystem::path& folder, const std::filesystem::path& name) {
  std::string path = folder / name;
  struct stat taken {};
  for (int number = 2; lstat(path.c_str(), &taken) == 0; ++number)
    path = folder / fmt::format("{}-{}{}", name.stem().string(), number, format::kExtension);
  return path;
}

}  // namespace

absl::StatusOr<std::string> MoveLedger(const std::string& path, const std::string& folder) {
  const absl::StatusOr<File> file = File::Open(path, true);
  if (!file.ok()) return file.status();
  if (IsInUse(*file)) return absl::FailedPreconditionError(fmt::format("{}: its process still runs", path));
  const absl::StatusOr<format::Header> header = ReadHeader(*file, path);
  if (!header.ok()) return header.status();
  StampIfDied(*file, *header, false);

  const std::string moved = FreeName(folder, std::filesystem::path(path).filename());
  const auto copy = [&](std::ostream& out) {
    out << std::ifstream(path, std::ios::binary).rdbuf();
    // The copy ends quietly at a write that fails.
    if (out.tellp() != file->Stat().st_size) out.setstate(std::ios::failbit);
  };
  if (const absl::Status written = WriteWholeFile(moved, copy, 0600); !written.ok()) return written;
  // A network file system may report a full disk only now.
  const absl::StatusOr<File> written = File::Open(moved);
  if (!written.ok() || fsync(written->fd()) != 0) {
    const absl::Status failure = FileError(moved);
    unlink(moved.c_str());
    return failure;
  }
  unlink(path.c_str());
  return moved;
}

}  // namespace cudaledger::analyzer

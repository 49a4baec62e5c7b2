// Looks among a process's shared mappings for a ledger, and tells why there is none.
#include "analyzer/discovery/live_process.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <filesystem>

#include "analyzer/ledger/header.h"
#include "analyzer/ledger/reader.h"
#include "analyzer/os/proc.h"
#include "config/attach_request.h"

namespace cudaledger::analyzer {
namespace {

struct Search {
  std::vector<OpenLedger> ledgers;
  bool preloaded = false;
  bool was_attached = false;
  absl::Status obstacle;  // The first thing that may have hidden a ledger.
};

absl::Status Forbidden(pid_t pid) {
  return absl::PermissionDeniedError(
      fmt::format("no permission to look at process {}; run this as its user, or with sudo", pid));
}

absl::StatusOr<OpenLedger> Open(pid_t pid, const MappedFile& mapped) {
  // The kernel gives the path from our root if it can, as after a chroot, and else from the container's.
  std::vector<std::string> ways{ProcPath(pid, "root") + mapped.path, mapped.path, mapped.link};
  if (mapped.deleted) ways = {mapped.link};
  absl::Status problem;
  for (const std::string& way : ways) {
    absl::StatusOr<File> file = File::Open(way);
    const absl::Status status = file.ok() ? ReadHeader(*file, way).status() : file.status();
    problem.Update(status);
    if (!status.ok() || !IsInUse(*file)) continue;
    std::error_code error;
    return OpenLedger{std::filesystem::equivalent(way, mapped.path, error) ? mapped.path : way,
                      *std::move(file), pid};
  }
  if (mapped.deleted) {
    return absl::PermissionDeniedError(fmt::format(
        "the ledger of process {}, {}, was deleted; only root can still read it", pid, mapped.path));
  }
  return problem.ok() ? absl::NotFoundError(fmt::format("process {} has ended", pid)) : problem;
}

// A child of vfork or clone has its parent's mappings, but is not the ledger's process.
bool IsOfAnotherProcess(const OpenLedger& ledger) {
  const absl::StatusOr<format::Header> header = ReadHeader(ledger.file, ledger.path);
  const auto own_id = static_cast<uint32_t>(InnermostPid(ledger.pid));
  return header.ok() && own_id != 0 && header->identity.pid != own_id;
}

void LookIn(pid_t pid, const std::vector<MappedFile>& files, Search& search) {
  for (const MappedFile& mapped : files) {
    search.preloaded |= FileName(mapped.path).find("libcudaledger") != std::string_view::npos;
    search.was_attached |= FileName(mapped.path) == kLoadWatcherLibrary;
    if (!mapped.shared) continue;
    // The file may have been given any name.
    absl::StatusOr<OpenLedger> ledger = Open(pid, mapped);
    if (ledger.ok() && IsOfAnotherProcess(*ledger)) continue;
    if (ledger.ok()) return search.ledgers.push_back(*std::move(ledger));
    if (mapped.path.ends_with(format::kExtension)) search.obstacle.Update(ledger.status());
  }
}

std::vector<pid_t> DescendantsOf(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : AllProcesses()) {
    if (const std::optional<ProcessStatus> status = StatusOfProcess(pid); status && pid != ancestor)
      children.emplace(status->parent, pid);
  }
  std::vector<pid_t> found{ancestor};
  for (size_t next = 0; next < found.size(); ++next) {
    for (auto [child, end] = children.equal_range(found[next]); child != end; ++child)
      found.push_back(child->second);
  }
  return {found.begin() + 1, found.end()};
}

}  // namespace

absl::StatusOr<Ledger> OpenLedger::Read() const { return ReadLedger(file, path, pid); }

absl::StatusOr<std::vector<OpenLedger>> LedgersOfProcess(pid_t pid) {
  const absl::StatusOr<std::vector<MappedFile>> own = MappedFiles(pid);
  if (absl::IsNotFound(own.status()) || (own.ok() && own->empty())) {
    return absl::NotFoundError(
        fmt::format("no such process is running: {}; if it has ended, name its ledger or folder", pid));
  }
  Search search;
  if (own.ok()) {
    LookIn(pid, *own, search);
  } else {
    search.obstacle = absl::IsPermissionDenied(own.status()) ? Forbidden(pid) : own.status();
  }
  for (const pid_t descendant : search.ledgers.empty() ? DescendantsOf(pid) : std::vector<pid_t>()) {
    const absl::StatusOr<std::vector<MappedFile>> files = MappedFiles(descendant);
    if (files.ok()) LookIn(descendant, *files, search);
    if (absl::IsPermissionDenied(files.status())) search.obstacle.Update(Forbidden(descendant));
  }
  if (!search.ledgers.empty()) return std::move(search.ledgers);
  if (search.was_attached && !absl::IsPermissionDenied(search.obstacle)) {
    return absl::InvalidArgumentError(
        fmt::format("the recording of process {0} has ended; name its ledger, or begin another with "
                    "`cudaledger attach {0}`",
                    pid));
  }
  if (!search.obstacle.ok()) return search.obstacle;
  if (search.preloaded) {
    return absl::FailedPreconditionError(fmt::format(
        "process {} has no ledger: it has made no CUDA call yet, or could not create the file", pid));
  }
  return absl::InvalidArgumentError(
      fmt::format("process {0} is not under the preload; begin to track it with `cudaledger attach {0}`, or "
                  "restart it with `cudaledger run`",
                  pid));
}

}  // namespace cudaledger::analyzer

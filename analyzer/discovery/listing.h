// Lists the ledgers in a folder, and picks a run's.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "config/ledger_folders.h"
#include "format/layout.h"

namespace cudaledger::analyzer {

struct Listed {
  std::string path;
  format::Identity identity;
  uint64_t end_unix_us;
  format::JobInfo job_info;
};

// Tells processes apart. It is the same for every copy of a ledger, wherever that is.
struct ProcessKey {
  explicit ProcessKey(const Listed& listed);
  auto operator<=>(const ProcessKey&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string host;
  uint32_t pid;
  uint64_t start_unix_us;
  int32_t rank;
};

struct Listing {
  std::vector<Listed> ledgers;  // One for each process, oldest first.
  std::vector<absl::Status> unreadable;
};

absl::StatusOr<Listing> ListFolder(const std::string& folder);
// The ledgers in this one's folder that are named after the same host. On a shared file system, each rank
// must not open those of every host.
std::vector<Listed> ListBeside(const std::string& ledger);
// With its sub-folders, into which the ledgers of several machines may have been copied.
absl::StatusOr<Listing> ListTree(const std::string& folder);

// Backups and snapshots may lie beside a ledger. Leaves one for each process, and puts the oldest process
// first.
void KeepLatestCopies(std::vector<Listed>& ledgers);

// The ledger that began last, the others of its run, job or family, those that overlap these in time, and
// theirs.
std::vector<Listed> NewestRun(const std::vector<Listed>& ledgers);

// The user who typed the command, also under sudo.
FileOwner CallingUser();

// The calling user's own folders, the default first. They may not exist.
std::vector<std::string> PrivateFolders();

}  // namespace cudaledger::analyzer

// cudaledger snapshot.
#include <fmt/format.h>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/discovery/live_process.h"
#include "analyzer/ledger/attachments.h"
#include "analyzer/ledger/header.h"
#include "analyzer/ledger/reader.h"
#include "analyzer/ledger/writer.h"

namespace cudaledger::analyzer {
namespace {

absl::StatusOr<Ledger> ReadOperand(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_directory(path, error)) return ReadLedger(path);
  const absl::StatusOr<Listing> listing = ListTree(path);
  if (!listing.ok()) return listing.status();
  const std::vector<Listed> run = NewestRun(listing->ledgers);
  if (run.size() == 1) return ReadLedger(run.front().path);
  if (run.empty()) return absl::NotFoundError(fmt::format("{}: no ledger in this folder can be read", path));
  return absl::InvalidArgumentError(fmt::format("{}: its newest run has {} ledgers; name one, such as {}",
                                                path, run.size(), run.front().path));
}

absl::StatusOr<Ledger> ReadOriginal(const Invocation& invocation) {
  if (!invocation.operands.empty()) return ReadOperand(invocation.operands.front());
  if (invocation.pid == 0) return absl::InvalidArgumentError("snapshot needs a LEDGER or --pid. See --help.");
  const absl::StatusOr<std::vector<OpenLedger>> ledgers = LedgersOfProcess(invocation.pid);
  if (!ledgers.ok()) return ledgers.status();
  if (ledgers->size() == 1) return ledgers->front().Read();
  std::vector<pid_t> pids;
  for (const OpenLedger& ledger : *ledgers) pids.push_back(ledger.pid);
  return absl::InvalidArgumentError(fmt::format(
      "process {} has started several that use CUDA; name one of {}", invocation.pid, fmt::join(pids, ", ")));
}

}  // namespace

int SnapshotCommand(const Invocation& invocation) {
  const absl::StatusOr<SearchPaths> paths = SearchPathsOf(invocation.settings);
  if (!paths.ok()) return Refuse(paths.status());
  absl::StatusOr<Ledger> ledger = ReadOriginal(invocation);
  if (!ledger.ok()) return Refuse(ledger.status());
  const std::string& path = ledger->path;
  // Fresh checksums would hide the damage.
  if (!ledger->damage.empty())
    return Refuse(absl::DataLossError(fmt::format("{}: {}; copy it with cp", path, ledger->damage)));
  if (std::error_code error; std::filesystem::equivalent(path, invocation.output_file, error)) {
    return Refuse(
        absl::InvalidArgumentError(fmt::format("{}: the copy would replace the ledger itself", path)));
  }
  if (const absl::StatusOr<File> old = File::Open(invocation.output_file);
      old.ok() && IsInUse(*old) && ReadHeader(*old, "").ok()) {
    return Refuse(absl::AlreadyExistsError(
        fmt::format("{}: the copy would replace a running process's ledger", invocation.output_file)));
  }
  // A copy has no lock to tell its state by.
  if (ledger->state == State::kRunning)
    ledger->AddMetadata(kMetadataSnapshot, std::to_string(ledger->duration_us));
  if (ledger->state == State::kDied) NoteDeath(ledger->header.status, ledger->duration_us);

  // Every address is resolved afresh, in case there are better files than when it was saved.
  Symbolizer symbolizer(*paths);
  symbolizer.Learn(*ledger);
  std::erase_if(ledger->attachments, HoldsSymbols);
  ledger->attachments.push_back(Encode(symbolizer.Unsaved(*ledger)));
  std::string bytes = Serialize(*ledger);
  Attach(bytes, ledger->attachments);
  const absl::Status written = WriteWholeFile(
      invocation.output_file, [&](std::ostream& out) { out << bytes; }, 0600);
  return written.ok() ? 0 : Refuse(written);
}

}  // namespace cudaledger::analyzer

// cudaledger snapshot.
#include <fmt/core.h>

#include <filesystem>

#include "analyzer/cli/reporting.h"
#include "analyzer/read/attachments.h"
#include "analyzer/read/header.h"
#include "analyzer/read/reader.h"
#include "analyzer/read/writer.h"

namespace cudaledger {

int SnapshotCommand(const Invocation& invocation) {
  const absl::StatusOr<SearchPaths> paths = SearchPathsOf(invocation.settings);
  if (!paths.ok()) return Refuse(paths.status());
  const std::string& path = invocation.operands.front();
  absl::StatusOr<Ledger> ledger = ReadLedger(path);
  if (!ledger.ok()) return Refuse(ledger.status());
  // Fresh seals would hide the damage.
  if (!ledger->damage.empty())
    return Refuse(absl::DataLossError(fmt::format("{}: {}; copy it with cp", path, ledger->damage)));
  if (std::error_code error; std::filesystem::equivalent(path, invocation.output_file, error)) {
    return Refuse(
        absl::InvalidArgumentError(fmt::format("{}: the copy would replace the ledger itself", path)));
  }
  // A copy has no lock to tell its state by.
  if (ledger->state == State::kRunning) ledger->AddFact(kFactSnapshot, std::to_string(ledger->duration_us));
  if (ledger->state == State::kDied) NoteDeath(ledger->header.status, ledger->duration_us);

  // Every address is resolved afresh, in case there are better files than when it was saved.
  Symbolizer symbolizer(*paths);
  symbolizer.Learn(*ledger);
  std::erase_if(ledger->attachments, HoldsSymbols);
  ledger->attachments.push_back(Encode(symbolizer.Unsaved(*ledger)));
  std::string bytes = Serialize(*ledger);
  Attach(bytes, ledger->attachments);
  const absl::Status written = WriteWholeFile(invocation.output_file, bytes, 0600);
  return written.ok() ? 0 : Refuse(written);
}

}  // namespace cudaledger

// cudaledger snapshot.
#include <fmt/core.h>

#include <filesystem>

#include "analyzer/cli/commands.h"
#include "analyzer/read/reader.h"
#include "analyzer/read/writer.h"

namespace cudaledger {

int SnapshotCommand(const Invocation& invocation) {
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
  format::Status& status = ledger->header.status;
  if (ledger->state == State::kRunning) ledger->AddFact(kFactSnapshot, std::to_string(ledger->duration_us));
  if (ledger->state == State::kDied && ledger->ending() == format::Ending::kNone) {
    status.end_us.Set(std::min(ledger->duration_us, format::Counter::kLimit - 1));
    status.code.Set(0);
    status.ending.Set(static_cast<uint64_t>(format::Ending::kSignal));
  }
  const absl::Status written = WriteWholeFile(invocation.output_file, Serialize(*ledger), 0600);
  return written.ok() ? 0 : Refuse(written);
}

}  // namespace cudaledger

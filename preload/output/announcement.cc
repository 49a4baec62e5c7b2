// Looks at the folder's other ledgers to see whether a sibling has printed the line.
#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/job/other_ledgers.h"
#include "preload/output/ledger_folder.h"
#include "preload/output/messages.h"

namespace cudaledger::preload {
namespace {

// Of those that start together, the first prints it.
bool IsLeftToSibling(const format::Header& own, const char* path) {
  const auto order = [](const format::Header& header) {
    return std::pair(header.identity.start_unix_us, header.identity.pid);
  };
  return std::ranges::any_of(Siblings(own, path, false), [&](const OtherLedger& other) {
    return other.announced || (other.in_use && order(other.header) < order(own));
  });
}

}  // namespace

void Announce(LedgerFile& file) {
  const Scratch<Path> path;
  const Scratch<Path> word;
  if (!path || !word || NumberSetting(Setting::kQuiet) != 0 || !file.Locate(*path)) return;
  const format::Header& header = file.header();
  if (!header.job_info.HasSiblings()) {
    return PrintLine("cudaledger: tracking pid %d. Read its ledger at any time: cudaledger report %s",
                     getpid(), word->AppendQuoted(path->view()).c_str());
  }

  if (IsLeftToSibling(header, path->c_str())) return;
  path->Truncate(std::max<size_t>(FolderOf(path->view()).size(), 1));
  PrintedFindingsOf(file).announced = 1;
  PrintLine(
      "cudaledger: tracking pid %d and the other %s. Read their ledgers at any time: cudaledger report %s",
      getpid(), header.job_info.world_size > 1 ? "ranks" : "workers",
      word->AppendQuoted(path->view()).c_str());
}

}  // namespace cudaledger::preload

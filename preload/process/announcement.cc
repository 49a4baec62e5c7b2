// Looks at the folder's other ledgers to see whether a sibling has printed the line.
#include "preload/process/announcement.h"

#include "preload/guest/console.h"
#include "preload/guest/environment.h"
#include "preload/guest/manners.h"
#include "preload/process/neighbours.h"
#include "preload/process/placement.h"

namespace cudaledger {
namespace {

bool IsLeftToSibling(const format::Header& own, const PrivateVector<Neighbour>& ledgers) {
  const format::Membership& me = own.membership;
  const auto order = [](const format::Header& header) {
    return std::pair(header.identity.start_unix_us, header.identity.pid);
  };
  // Under a reused ID, what began before this rank's last ledger is of an earlier run.
  uint64_t last_time_us = 0;
  for (const Neighbour& other : ledgers) {
    const format::Membership& it = other.header.membership;
    if (!other.in_use && it.job == me.job && it.rank == me.rank)
      last_time_us = std::max(last_time_us, other.header.identity.start_unix_us);
  }
  return std::ranges::any_of(ledgers, [&](const Neighbour& other) {
    const format::Membership& it = other.header.membership;
    const bool same_run =
        other.in_use || it.family == me.family || (me.flags & format::Membership::kReusableJob) == 0 ||
        (it.ancestors[0] == me.ancestors[0] && other.header.identity.start_unix_us > last_time_us);
    // Of those that start together, the first prints it.
    return it.HasSiblings() && me.IsSiblingOf(it) && same_run &&
           (other.announced || (other.in_use && order(other.header) < order(own)));
  });
}

}  // namespace

void Announce(LedgerFile& file) {
  const Scratch<Path> path;
  const Scratch<Path> word;
  if (!path || !word || NumberSetting(Setting::kQuiet) != 0 || !file.Locate(*path)) return;
  const format::Header& header = file.header();
  if (!header.membership.HasSiblings()) {
    return PrintLine("cudaledger: tracking pid %d. Read its ledger at any time: cudaledger report %s",
                     getpid(), word->AppendQuoted(path->view()).c_str());
  }

  path->Truncate(std::max<size_t>(FolderOf(path->view()).size(), 1));
  PrivateVector<Neighbour> ledgers;
  if (const Descriptor folder(open(path->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); folder)
    ListNeighbours(folder.get(), HostInNames(header.identity).view(), ledgers);
  const bool left = IsLeftToSibling(header, ledgers);
  ledgers.Free();
  if (left) return;
  ToldBy(file).announced = 1;
  PrintLine(
      "cudaledger: tracking pid %d and the other %s. Read their ledgers at any time: cudaledger report %s",
      getpid(), header.membership.world_size > 1 ? "ranks" : "workers",
      word->AppendQuoted(path->view()).c_str());
}

}  // namespace cudaledger

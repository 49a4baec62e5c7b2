// Lists the ledgers of a folder, groups them into runs and removes the old ones.
#include "preload/process/retention.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "preload/guest/flat_map.h"
#include "preload/guest/manners.h"
#include "preload/guest/text.h"

namespace cudaledger {
namespace {

constexpr int kRunsKept = 20;
constexpr uint64_t kMinuteUs = 60'000'000;
constexpr uint64_t kLongRunUs = 10 * kMinuteUs;
constexpr uint64_t kLongRunKeptUs = 14 * 24 * 60 * kMinuteUs;

struct Old {
  uint64_t start_us;
  uint64_t end_us;
  uint64_t run_id;
  char name[NAME_MAX + 1];
};

// False for a ledger in use, and for anything that is not a ledger.
bool Inspect(int folder, const char* name, Old& old) {
  if (!std::string_view(name).ends_with(format::kExtension)) return false;
  const Descriptor file(openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  format::Header header;
  struct stat status;
  if (!file || flock(file.get(), LOCK_SH | LOCK_NB) != 0 || fstat(file.get(), &status) != 0 ||
      read(file.get(), &header, sizeof header) != sizeof header ||
      std::memcmp(header.magic, format::kMagic, sizeof format::kMagic) != 0) {
    return false;
  }
  old.start_us = header.identity.start_unix_us;
  old.end_us = header.status.ending.Get() != 0
                   ? old.start_us + header.status.end_us.Get()
                   : std::max(old.start_us, static_cast<uint64_t>(status.st_mtime) * 1'000'000);
  old.run_id = header.identity.run_id;
  std::memcpy(old.name, name, strnlen(name, sizeof old.name - 1));
  return true;
}

void List(int folder, PrivateVector<Old>& ledgers) {
  struct Buffer {
    alignas(dirent64) char bytes[8192];
  };
  const Scratch<Buffer> buffer;
  for (long size;
       buffer && (size = syscall(SYS_getdents64, folder, buffer->bytes, sizeof buffer->bytes)) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer->bytes + at);
      at += entry->d_reclen;
      if (Old old{}; Inspect(folder, entry->d_name, old) && !ledgers.Push(old)) return;
    }
  }
}

}  // namespace

void RemoveOldRuns(int folder, const format::Identity& newcomer) {
  PrivateVector<Old> ledgers;
  List(folder, ledgers);
  std::sort(ledgers.begin(), ledgers.end(),
            [](const Old& a, const Old& b) { return a.start_us > b.start_us; });

  FlatMap<Key, int> rank_of_run;
  rank_of_run.Set({newcomer.run_id}, 1);
  int runs = 1;
  uint64_t previous_start_us = newcomer.start_unix_us;
  for (const Old& old : ledgers) {
    const int* known = old.run_id == 0 ? nullptr : rank_of_run.Find({old.run_id});
    const bool overlaps = old.run_id == 0 && old.end_us > previous_start_us;
    const int rank = known != nullptr ? *known : overlaps ? runs : ++runs;
    rank_of_run.Set({old.run_id}, rank);
    previous_start_us = old.start_us;
    const bool precious =
        old.end_us - old.start_us > kLongRunUs && old.end_us + kLongRunKeptUs > newcomer.start_unix_us;
    if (rank > kRunsKept && !precious) unlinkat(folder, old.name, 0);
  }
  rank_of_run.Clear();
  ledgers.Free();
}

}  // namespace cudaledger

// Lists a folder without opendir, which would allocate.
#include "preload/job/other_ledgers.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "preload/base/proc_files.h"

namespace cudaledger::preload {
namespace {

// False for anything that is not a ledger.
bool Inspect(int folder, const char* name, OtherLedger& ledger) {
  const UniqueFd file(openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  format::Header& header = ledger.header;
  struct stat status;
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  ledger.in_use = flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  if (read(file.get(), &header, sizeof header) != sizeof header ||
      std::memcmp(header.magic, format::kMagic, sizeof format::kMagic) != 0) {
    return false;
  }
  if (!header.job_info.IsValid()) header.job_info = {};
  const uint64_t start_us = header.identity.start_unix_us;
  ledger.end_us = header.status.ending.Get() != 0
                      ? start_us + header.status.end_us.Get()
                      : std::max(start_us, static_cast<uint64_t>(status.st_mtime) * 1'000'000);
  const auto told = [&](size_t offset, size_t size) {
    uint64_t value = 0;
    return pread(file.get(), &value, size, static_cast<off_t>(format::PrintedFindings::kOffset + offset)) > 0
               ? value
               : 0;
  };
  ledger.announced = told(offsetof(format::PrintedFindings, announced), 1) != 0;
  ledger.summarised = told(offsetof(format::PrintedFindings, summarised), 1) != 0;
  ledger.log_file = told(offsetof(format::PrintedFindings, log_file), 8);
  ledger.first_finding = told(offsetof(format::PrintedFindings, entries), 8);
  std::memcpy(ledger.name, name, std::strlen(name) + 1);
  return true;
}

}  // namespace

void AppendPlain(Name& name, std::string_view text) {
  for (const char c : First(text, 64)) {
    const bool plain = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    name.Format("%c", plain || (!name.empty() && (c == '-' || c == '.')) ? c : '_');
  }
}

Name HostInNames(const format::Identity& identity) {
  Name name;
  AppendPlain(name.Append("."), First(identity.host, std::string_view(identity.host).find('.')));
  return name.Append(".");
}

void ListOtherLedgers(int folder, std::string_view part, PrivateVector<OtherLedger>& ledgers) {
  struct Buffer {
    alignas(dirent64) char bytes[8192];
    OtherLedger ledger;
  };
  const Scratch<Buffer> buffer;
  if (!buffer) return;
  bool room = true;
  ForEachEntry(folder, buffer->bytes, [&](const char* entry) {
    const std::string_view name = entry;
    if (!room || !name.ends_with(format::kExtension) || name.find(part) == std::string_view::npos) return;
    if (Inspect(folder, entry, buffer->ledger)) room = ledgers.Push(buffer->ledger);
  });
}

}  // namespace cudaledger::preload

// Reads the header's membership and the facts about devices.
#include "analyzer/pipeline/member.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace cudaledger::analyzer {
namespace {

std::optional<int> Known(int32_t number) { return number < 0 ? std::nullopt : std::optional(number); }

std::vector<DeviceInUse> DevicesOf(const Ledger& ledger) {
  std::vector<DeviceInUse> devices;
  for (const std::string_view fact : ledger.Facts("device")) {
    std::vector<std::string> words = absl::StrSplit(std::string(fact), absl::MaxSplits(' ', 2));
    words.resize(3);
    if (int ordinal = 0; absl::SimpleAtoi(words[0], &ordinal))
      devices.push_back({ordinal, words[1], words[2]});
  }
  std::ranges::stable_sort(devices, {}, &DeviceInUse::ordinal);
  return devices;
}

}  // namespace

Member MemberOf(const Ledger& ledger) {
  Member member;
  member.devices = DevicesOf(ledger);
  member.has_run_id = ledger.header.identity.run_id != 0;
  if (!ledger.header.job_info.IsValid()) return member;
  const format::JobInfo& record = member.record = ledger.header.job_info;
  member.rank = Known(record.rank);
  member.local_rank = Known(record.local_rank);
  if (record.rank >= 0 && record.world_size > record.rank) member.world_size = record.world_size;
  member.restart = std::max(record.restart, 0);
  member.job.assign(record.job_name, strnlen(record.job_name, sizeof record.job_name));
  member.launcher.assign(record.launcher, strnlen(record.launcher, sizeof record.launcher));
  return member;
}

}  // namespace cudaledger::analyzer

// Reads the header, the metadata and the checkpoints.
#include "analyzer/pipeline/describe.h"

#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace cudaledger::analyzer {
namespace {

std::optional<int> Known(int32_t number) { return number < 0 ? std::nullopt : std::optional(number); }

std::vector<DeviceInUse> DevicesOf(const Ledger& ledger) {
  std::vector<DeviceInUse> devices;
  for (const std::string_view entry : ledger.MetadataOf(format::kMetadataDevice)) {
    std::vector<std::string> words = absl::StrSplit(std::string(entry), absl::MaxSplits(' ', 2));
    words.resize(3);
    if (int ordinal = 0; absl::SimpleAtoi(words[0], &ordinal))
      devices.push_back({ordinal, words[1], words[2]});
  }
  std::ranges::stable_sort(devices, {}, &DeviceInUse::ordinal);
  return devices;
}

RankInfo RankInfoOf(const Ledger& ledger) {
  RankInfo rank_info;
  rank_info.devices = DevicesOf(ledger);
  rank_info.has_run_id = ledger.header.identity.run_id != 0;
  if (!ledger.header.job_info.IsValid()) return rank_info;
  const format::JobInfo& record = rank_info.record = ledger.header.job_info;
  rank_info.rank = Known(record.rank);
  rank_info.local_rank = Known(record.local_rank);
  if (record.rank >= 0 && record.world_size > record.rank) rank_info.world_size = record.world_size;
  rank_info.restart = std::max(record.restart, 0);
  rank_info.job.assign(record.job_name, strnlen(record.job_name, sizeof record.job_name));
  rank_info.launcher.assign(record.launcher, strnlen(record.launcher, sizeof record.launcher));
  return rank_info;
}

HostHeap HostHeapOf(const Ledger& ledger) {
  HostHeap heap;
  if (!absl::SimpleAtoi(ledger.LastMetadata(format::kMetadataHeapInterval), &heap.interval))
    heap.interval = 0;
  heap.allocator = ledger.LastMetadata(format::kMetadataHeapAllocator);
  heap.problem = ledger.LastMetadata(format::kMetadataHeapProblem);
  return heap;
}

// In the order of time.
std::vector<Checkpoint> CheckpointsOf(const Ledger& ledger) {
  std::vector<const format::Checkpoint*> records;
  ledger.checkpoints.ForEach([&](uint32_t, const format::Checkpoint& record) { records.push_back(&record); });
  std::ranges::sort(records, {}, [](const auto* record) { return std::tie(record->time_us, record->order); });
  std::vector<Checkpoint> checkpoints;
  checkpoints.reserve(records.size());
  for (const format::Checkpoint* record : records)
    checkpoints.push_back({std::string(record->name.view()), record->time_us});
  return checkpoints;
}

// The time of the checkpoint with this name, or else the time that `since` spells, as in "90s".
std::optional<uint64_t> TimeMeant(std::string_view since, const std::vector<Checkpoint>& checkpoints) {
  format::Checkpoint wanted{};
  wanted.name.Assign(since);
  const auto named = std::ranges::find(checkpoints, wanted.name.view(), &Checkpoint::name);
  if (named != checkpoints.end()) return named->time_us;
  absl::Duration time;
  if (!absl::ParseDuration(std::string(since), &time) || time < absl::ZeroDuration()) return std::nullopt;
  return static_cast<uint64_t>(absl::ToInt64Microseconds(time));
}

}  // namespace

Process DescribeProcess(const Ledger& ledger, const History& history, const std::string& since) {
  const format::Identity& identity = ledger.header.identity;
  Process process;
  process.ledger = ledger.path;
  process.pid = identity.pid;
  process.host.assign(identity.host, strnlen(identity.host, sizeof identity.host));
  for (std::string_view command : ledger.MetadataOf(format::kMetadataCommand)) {
    // A program that renames itself pads its arguments with zeros.
    while (command.ends_with('\0')) command.remove_suffix(1);
    process.command = absl::StrSplit(std::string(command), absl::ByChar('\0'));
  }
  process.rank_info = RankInfoOf(ledger);
  process.state = ledger.state;
  process.ending = ledger.ending();
  process.code = static_cast<int>(ledger.header.status.code.Get() & 0xFF);
  process.surviving_children = ledger.surviving_children;
  process.start_unix_us = identity.start_unix_us;
  process.duration_us = ledger.duration_us;
  process.attached = !ledger.MetadataOf(format::kMetadataAttached).empty();
  process.checkpoints = CheckpointsOf(ledger);
  process.heap = HostHeapOf(ledger);
  process.bucket_us = history.bucket_us;
  for (const auto& [kind, held] : history.kinds) {
    if (const KindInfo& info = KindNamed(kind.first); !info.Is(kSampled))
      AddTo(process.handles[info.name], held.count);
  }
  if (since.empty()) return process;

  process.since_us = TimeMeant(since, process.checkpoints);
  // A time that it never reached must not pass for "no leaks".
  const bool by_name = std::ranges::count(process.checkpoints, process.since_us, &Checkpoint::time_us) != 0;
  if (!by_name && process.since_us > process.duration_us) process.since_us.reset();
  if (!process.since_us)
    process.notes.push_back("Its ledger has no checkpoint or time \"" + since +
                            "\", so nothing is left out.");
  return process;
}

}  // namespace cudaledger::analyzer

// Finds and parses the kernel's accounts.
#include "preload/monitor/host_gauges.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/base/proc_files.h"

namespace cudaledger::preload {

struct CgroupVersion {
  std::string_view line;  // Comes before the path in /proc/self/cgroup.
  const char* root;
  const char* use;
  const char* limit;
  std::string_view file_cache[2];
};

namespace {

constexpr char kDetails[] = "/memory.stat";

// Where a system has both, memory is under the first.
constexpr CgroupVersion kCgroupVersions[] = {
    {":memory:",
     "/sys/fs/cgroup/memory",
     "/memory.usage_in_bytes",
     "/memory.limit_in_bytes",
     {"\ntotal_inactive_file ", "\ntotal_active_file "}},
    {"0::", "/sys/fs/cgroup", "/memory.current", "/memory.max", {"\ninactive_file ", "\nactive_file "}},
};

std::optional<uint64_t> Kibibytes(std::optional<uint64_t> count) {
  return count ? std::optional(*count * 1024) : std::nullopt;
}

// The first version writes "none" as the largest number that it has.
std::optional<uint64_t> AsLimit(std::optional<uint64_t> limit) {
  return limit && *limit < uint64_t{1} << 52 ? limit : std::nullopt;
}

// The tighter of a cgroup's own limit and that of its ancestors. Only the first version gives the latter in
// memory.stat, and in a container that is the only trace of a limit set on the pod or task.
std::optional<uint64_t> WithInheritedLimit(std::optional<uint64_t> own, std::string_view details) {
  const std::optional<uint64_t> inherited = NumberAfter(details, "\nhierarchical_memory_limit ");
  return AsLimit(std::min(own.value_or(UINT64_MAX), inherited.value_or(UINT64_MAX)));
}

// Pinned memory is counted as shared. Some sandboxes give only the total.
std::optional<uint64_t> Resident(std::string_view status) {
  const std::optional<uint64_t> anonymous = NumberAfter(status, "\nRssAnon:");
  if (!anonymous) return Kibibytes(NumberAfter(status, "\nVmRSS:"));
  return Kibibytes(*anonymous + NumberAfter(status, "\nRssShmem:").value_or(0) +
                   NumberAfter(status, "\nVmSwap:").value_or(0));
}

}  // namespace

void HostGauges::Open() {
  files.LeaveProgramsTable();
  // The first thread's own file says nothing about memory once that thread has ended.
  files.Keep(ProcFdCache::kStatus,
             access("/proc/thread-self", F_OK) == 0 ? "/proc/thread-self/status" : "/proc/self/status");
  files.Keep(ProcFdCache::kDescriptors, "/proc/self/fd");
  files.Keep(ProcFdCache::kMemoryInfo, "/proc/meminfo");
  OpenCgroup();
}

// Takes the tightest limit on the way to the root, and the use of the highest cgroup that it applies to. In a
// container the root may be all that is there.
void HostGauges::OpenCgroup() {
  for (const CgroupVersion& version : kCgroupVersions) {
    std::string_view line = ProcFdCache::ReadOnce("/proc/self/cgroup", buffer_);
    if (line.find(version.line) == line.npos) continue;
    line = After(line, line.find(version.line) + version.line.size());
    Path folder;
    Path tightest;
    uint64_t least = UINT64_MAX;
    folder.Append(version.root).Append(First(line, line.find('\n')));
    for (; folder.size() >= std::strlen(version.root); folder.Truncate(FolderOf(folder.view()).size())) {
      const auto own =
          NumberAfter(ProcFdCache::ReadOnce(Path(folder).Append(version.limit).c_str(), buffer_));
      const auto limit =
          WithInheritedLimit(own, ProcFdCache::ReadOnce(Path(folder).Append(kDetails).c_str(), buffer_));
      if (!limit || *limit > least) continue;
      least = *limit;
      tightest = folder;
    }
    if (tightest.empty()) continue;
    cgroup_ = &version;
    files.Keep(ProcFdCache::kCgroupUse, Path(tightest).Append(version.use).c_str());
    files.Keep(ProcFdCache::kCgroupLimit, Path(tightest).Append(version.limit).c_str());
    files.Keep(ProcFdCache::kCgroupDetails, tightest.Append(kDetails).c_str());
    return;
  }
}

HostReadings HostGauges::Read() {
  HostReadings readings;
  readings.resident = Resident(files.Read(ProcFdCache::kStatus, buffer_));
  readings.descriptors = files.CountDescriptors(buffer_);
  if (rlimit limit; getrlimit(RLIMIT_NOFILE, &limit) == 0)
    readings.descriptor_limit = AsLimit(limit.rlim_cur);
  readings.available =
      Kibibytes(NumberAfter(files.Read(ProcFdCache::kMemoryInfo, buffer_), "\nMemAvailable:"));
  if (cgroup_ == nullptr) return readings;
  const std::optional<uint64_t> own_limit = NumberAfter(files.Read(ProcFdCache::kCgroupLimit, buffer_));
  readings.cgroup_used = NumberAfter(files.Read(ProcFdCache::kCgroupUse, buffer_));
  const std::string_view details = files.Read(ProcFdCache::kCgroupDetails, buffer_);
  readings.cgroup_limit = WithInheritedLimit(own_limit, details);
  for (const std::string_view key : cgroup_->file_cache) {
    if (readings.cgroup_used)
      *readings.cgroup_used -= std::min(*readings.cgroup_used, NumberAfter(details, key).value_or(0));
  }
  return readings;
}

Text<16> HostGauges::NameOf(uint32_t pid) {
  Text<32> path;
  if (files.has_own_table()) {
    const std::string_view name = ProcFdCache::ReadOnce(path.Format("/proc/%u/comm", pid).c_str(), buffer_);
    return Text<16>().Append(First(name, name.rfind('\n')));
  }
  const ssize_t size = readlink(path.Format("/proc/%u/exe", pid).c_str(), buffer_, sizeof buffer_);
  return Text<16>().Append(BaseName({buffer_, static_cast<size_t>(std::max<ssize_t>(size, 0))}));
}

bool HostGauges::ProgramHasEnded(uint64_t own) {
  // A thread that has ended has no working directory, and the first stays listed until the last has ended.
  if (readlink("/proc/self/cwd", buffer_, sizeof buffer_) >= 0) return false;
  constexpr uint64_t kLinksOfAFolder = 2;
  struct stat threads;
  // After a chroot the others cannot be counted. To stop sampling early is then better than never to end.
  if (stat("/proc/self/task", &threads) != 0) return !files.CountDescriptors(buffer_);
  return threads.st_nlink == kLinksOfAFolder + 1 + own;
}

}  // namespace cudaledger::preload

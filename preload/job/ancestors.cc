// Follows the parents through /proc, and knows each by its PID and start time.
#include <unistd.h>

#include <cstdlib>

#include "preload/base/private_memory.h"
#include "preload/base/proc_files.h"
#include "preload/job/job_info.h"

namespace cudaledger::preload {
namespace {

// On the command lines of the interpreters that Python's multiprocessing and joblib start.
constexpr std::string_view kWorkerMarks[] = {
    "--multiprocessing-fork", "from multiprocessing.forkserver import", "loky.backend.popen_loky_posix"};
// Counted from the field after the name in /proc/PID/stat.
constexpr int kParentField = 1;
constexpr int kStartField = 19;

using Buffer = ByteBuffer<4096>;

// The process that loaded this program. A forked child keeps the number.
pid_t loaded_by = 0;
__attribute__((constructor)) void RememberLoader() { loaded_by = getpid(); }

// Its key, or 0; and its parent in place of `pid`.
uint64_t StepUp(uint64_t machine, pid_t& pid, Buffer& buffer) {
  Text<32> path;
  std::string_view fields =
      ReadFile(path.Format("/proc/%d/stat", pid).c_str(), {buffer.bytes, sizeof buffer.bytes - 1});
  buffer.bytes[fields.size()] = '\0';
  const uint64_t key = format::Mix(machine, static_cast<uint64_t>(std::exchange(pid, 0)));
  fields = After(fields, fields.rfind(')'));
  for (int field = 0; field <= kStartField; ++field) {
    fields = After(After(fields, fields.find(' ')), 1);
    if (fields.empty()) return 0;
    if (field == kParentField) pid = static_cast<pid_t>(std::strtol(fields.data(), nullptr, 10));
  }
  return format::Mix(key, std::strtoull(fields.data(), nullptr, 10));
}

bool WasStartedAsWorker(Buffer& buffer) {
  const std::string_view command = ReadFile("/proc/self/cmdline", buffer.bytes);
  return std::ranges::any_of(
      kWorkerMarks, [&](std::string_view mark) { return command.find(mark) != std::string_view::npos; });
}

// Whether the process was started with this process's TORCHELASTIC_RUN_ID, as all below the agent are.
bool IsBelowAgent(pid_t pid) {
  constexpr char kName[] = "TORCHELASTIC_RUN_ID";
  const Scratch<ByteBuffer<256 << 10>> environment;
  const char* id = std::getenv(kName);
  if (!environment || id == nullptr) return false;
  Text<256> entry;
  entry.Format("%s=%s", kName, id);
  return ReadFile(Text<32>().Format("/proc/%d/environ", pid).c_str(), environment->bytes)
             .find(std::string_view(entry.c_str(), entry.size() + 1)) != std::string_view::npos;
}

}  // namespace

void ReadAncestors(const format::Identity& identity, format::JobInfo& job_info) {
  const Scratch<Buffer> buffer;
  if (!buffer) return;
  const uint64_t machine = format::MixText(format::MixText(0, identity.boot_id), identity.host);
  const bool started_as_worker = WasStartedAsWorker(*buffer);
  pid_t pid = getpid();
  bool parent_heads_family = started_as_worker && pid == loaded_by;
  job_info.family = job_info.process = StepUp(machine, pid, *buffer);
  bool seeks_agent = std::string_view(job_info.launcher) == "torchrun";
  uint32_t depth = 0;
  for (uint64_t& ancestor : job_info.ancestors) {
    if (pid <= 0) break;
    ++depth;
    if (seeks_agent && !IsBelowAgent(pid)) {
      job_info.flags |= depth << format::JobInfo::kAgentShift;
      seeks_agent = false;
    }
    const bool is_loader = pid == loaded_by;
    ancestor = StepUp(machine, pid, *buffer);
    if (ancestor != 0 && (is_loader || parent_heads_family)) {
      job_info.family = ancestor;
      job_info.flags |= format::JobInfo::kWorker;
    }
    parent_heads_family = is_loader && started_as_worker;
  }
}

}  // namespace cudaledger::preload

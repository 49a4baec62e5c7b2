// Tells from /proc why a process cannot be attached to.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "analyzer/attach/target.h"
#include "analyzer/discovery/live_process.h"
#include "analyzer/model/frame.h"
#include "analyzer/os/proc.h"
#include "catalog/file_names.h"
#include "config/attach_request.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxStatusBytes = 1 << 16;

absl::Status Refusal(pid_t pid, std::string_view why) {
  return absl::FailedPreconditionError(fmt::format("cannot attach to process {}: {}", pid, why));
}

std::string FieldOf(const std::string& status, const std::string& name) {
  for (const auto line : absl::StrSplit(status, '\n')) {
    if (std::string(line).starts_with(name + ":"))
      return std::string(absl::StripAsciiWhitespace(line.substr(name.size() + 1)));
  }
  return "";
}

std::string HowToGetPtrace(pid_t pid) {
  const std::string scope = ReadWholeFile("/proc/sys/kernel/yama/ptrace_scope", 16).value_or("0");
  struct stat process {};
  stat(ProcPath(pid, "status").c_str(), &process);
  if (scope.starts_with("3"))
    return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot; restart the program with "
           "`cudaledger run`";
  if (geteuid() == 0)
    return "ptrace is not permitted; in a container, add the capability with --cap-add SYS_PTRACE";
  if (process.st_uid != geteuid()) return "it is another user's, or has changed its user; run this with sudo";
  if (!scope.starts_with("0"))
    return "Yama allows no ptrace of it; run this with sudo, or set kernel.yama.ptrace_scope to 0";
  return "ptrace is not permitted; run this with sudo";
}

absl::Status CheckLibraries(pid_t pid, const std::vector<MappedFile>& files, const std::string& preload) {
  const auto find = [&](auto matches) {
    const auto found =
        std::ranges::find_if(files, [&](const MappedFile& file) { return matches(FileName(file.path)); });
    return found == files.end() ? nullptr : &*found;
  };
  if (find(
          [](std::string_view name) { return name.starts_with("ld-musl") || name.starts_with("libc.musl"); }))
    return Refusal(pid, "it uses musl, and cudaledger works only with glibc");
  if (!find([](std::string_view name) { return IsNamed(name, "libc libc-2.*"); }))
    return Refusal(pid, "it is linked statically, so it cannot load a library; link it dynamically");
  struct stat ours {
  }, theirs{};
  if (stat((ProcPath(pid, "root") + preload).c_str(), &theirs) != 0 || stat(preload.c_str(), &ours) != 0 ||
      ours.st_ino != theirs.st_ino || ours.st_size != theirs.st_size)
    return Refusal(
        pid, fmt::format("it cannot see {}, as in a container; copy cudaledger there, and attach from inside",
                         preload));

  const MappedFile* loaded = find([](std::string_view name) { return name.ends_with("libcudaledger.so"); });
  if (loaded == nullptr) return absl::OkStatus();
  const absl::StatusOr<std::vector<OpenLedger>> ledgers = LedgersOfProcess(pid);
  if (!find([](std::string_view name) { return name == kLoadWatcherLibrary; }) ||
      (ledgers.ok() && ledgers->front().pid == pid))
    return Refusal(
        pid, fmt::format("it is already being tracked; read it with `cudaledger report --pid {}`", pid));
  if (loaded->deleted || loaded->inode != ours.st_ino)
    return Refusal(
        pid, fmt::format("it has loaded another copy of cudaledger, {}; attach with that one", loaded->path));
  return absl::OkStatus();
}

absl::Status CheckProcess(pid_t pid, const std::string& preload) {
  const std::string status = ReadWholeFile(ProcPath(pid, "status"), kMaxStatusBytes).value_or("");
  const std::string state = FieldOf(status, "State");
  if (const std::string process = FieldOf(status, "Tgid"); process != std::to_string(pid))
    return Refusal(pid, fmt::format("that is a thread; attach to its process, {}", process));
  if (const std::string tracer = FieldOf(status, "TracerPid"); tracer != "0")
    return Refusal(pid,
                   fmt::format("process {} is tracing it, as a debugger does; detach that first", tracer));
  if (state.starts_with("T"))
    return Refusal(pid, fmt::format("it is stopped; continue it with `kill -CONT {}`", pid));
  if (state.starts_with("Z"))
    return Refusal(pid, "its first thread has ended; restart it with `cudaledger run`");
  if (FieldOf(status, "Seccomp") == "1")
    return Refusal(pid, "its seccomp mode allows no thread to be started");
  if (FieldOf(status, "x86_Thread_features").find("shstk") != std::string::npos)
    return Refusal(pid, "it runs with a shadow stack; restart it with `cudaledger run`");
  // This takes the same right as ptrace does.
  if (const File memory(open(ProcPath(pid, "mem").c_str(), O_RDWR | O_CLOEXEC)); memory.fd() < 0)
    return Refusal(pid, errno == EACCES || errno == EPERM ? HowToGetPtrace(pid) : std::strerror(errno));
  const absl::StatusOr<std::vector<MappedFile>> files = MappedFiles(pid);
  return files.ok() ? CheckLibraries(pid, *files, preload) : files.status();
}

}  // namespace

absl::Status CheckAttachable(pid_t pid, const std::string& preload) {
  if (!StatusOfProcess(pid)) return Refusal(pid, "no such process is running");
  absl::Status possible = CheckProcess(pid, preload);
  // What /proc says of a process that is ending looks like many other faults.
  if (HasEndedOrIsEnding(pid)) return Refusal(pid, "it has ended");
  return possible;
}

}  // namespace cudaledger::analyzer

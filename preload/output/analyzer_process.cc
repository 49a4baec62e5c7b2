// Finds the analyzer beside the preload, and starts it through a helper process.
#include "preload/output/analyzer_process.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sched.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "preload/base/environment.h"
#include "preload/base/proc_files.h"

namespace cudaledger::preload {
namespace {

constexpr long kPollMicroseconds = 1000;
constexpr int kMaxPolls = 120'000;

struct Job {
  Path analyzer;
  char* arguments[5] = {};
  int input = -1;  // A copy of a ledger that has no file.
  int output = -1;
  alignas(16) char stack[256 * 1024];
};

// A preload that was copied alone may lie in or below a folder, such as /tmp, where anyone can put a file.
bool FindAnalyzer(Path& path) {
  struct stat preload;
  if (!PathOfMapping(reinterpret_cast<uintptr_t>(&FindAnalyzer), path)) return false;
  if (stat(path.c_str(), &preload) != 0) preload.st_uid = 0;
  const auto trusted = [&](uid_t owner) {
    return owner == 0 || owner == geteuid() || owner == preload.st_uid;
  };
  const size_t folder = FolderOf(path.view()).size();
  for (const char* place : {"/../bin/cudaledger", "/../../bin/cudaledger", "/cudaledger"}) {
    const char* candidate = path.Truncate(folder).Append(place).c_str();
    struct stat link;
    struct stat file;
    if (lstat(candidate, &link) == 0 && trusted(link.st_uid) && stat(candidate, &file) == 0 &&
        trusted(file.st_uid) && S_ISREG(file.st_mode) && access(candidate, X_OK) == 0) {
      return true;
    }
  }
  return false;
}

// As /dev/fd/63, which a shell's <(...) gives.
bool IsNamedBySetting(const char* fd) {
  Text<32> name;
  name.Format("/fd/%s", fd);
  for (char* const* setting = AnalyzerEnvironment(); *setting != nullptr; ++setting) {
    if (std::strstr(*setting, name.c_str()) != nullptr) return true;
  }
  return false;
}

// While the helper has a copy of a descriptor, the program's close of it ends no pipe or connection, and
// drops no file lock.
void CloseProgramsDescriptors() {
  const int folder = open("/proc/self/fd", O_RDONLY | O_CLOEXEC);
  alignas(dirent64) char entries[4096];
  ForEachEntry(folder, entries, [&](const char* name) {
    const long fd = std::strtol(name, nullptr, 10);
    if (fd > STDERR_FILENO && fd != folder && !IsNamedBySetting(name)) syscall(SYS_close, fd);
  });
  close(folder);
}

// Runs in a process of its own, which has its own descriptors, folder and signal handlers.
int Supervise(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  signal(SIGCHLD, SIG_DFL);
  // Relative paths in the settings are the user's, who knew only the starting folder.
  if (chdir(StartingFolder()) != 0 && chdir("/") != 0) return 1;
  if (job.input >= 0 && (dup2(job.input, STDIN_FILENO) < 0 || fcntl(STDIN_FILENO, F_SETFD, 0) < 0)) return 1;
  if (dup2(job.output, STDOUT_FILENO) < 0) return 1;
  // What the loader might say about the analyzer is not the program's output.
  if (const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC); nowhere >= 0) {
    dup2(nowhere, STDERR_FILENO);
    if (job.input < 0) dup2(nowhere, STDIN_FILENO);
  }
  CloseProgramsDescriptors();

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t analyzer = 0;
  if (posix_spawn(&analyzer, job.arguments[0], nullptr, &attributes, job.arguments, AnalyzerEnvironment()) !=
      0)
    return 1;

  int status = 0;
  for (int polls = 0; waitpid(analyzer, &status, WNOHANG) == 0; ++polls) {
    if (polls == kMaxPolls) kill(analyzer, SIGKILL);
    SleepMicroseconds(kPollMicroseconds);
  }
  return status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) ? 0 : 1;
}

// A child that never executes anything can do without an exit signal, and ordinary waits do not see it.
bool RunSupervised(Job& job) {
  const pid_t supervisor = clone(Supervise, std::end(job.stack), CLONE_VM | CLONE_VFORK, &job);
  int status = 0;
  return supervisor > 0 && waitpid(supervisor, &status, __WCLONE) == supervisor && status == 0;
}

}  // namespace

int MemoryFile() { return static_cast<int>(syscall(SYS_memfd_create, "cudaledger", MFD_CLOEXEC)); }

AnalyzerResult RunAnalyzer(Ledger& ledger, const char* path, const char* command, const char* argument,
                           int output) {
  const Scratch<Job> job;
  if (!job) return AnalyzerResult::kFailed;
  if (!FindAnalyzer(job->analyzer)) return AnalyzerResult::kNotFound;
  const UniqueFd copy(path != nullptr ? -1 : MemoryFile());
  if (path == nullptr && !(copy && ledger.file.CopyTo(copy.get()))) return AnalyzerResult::kFailed;
  job->input = copy.get();
  job->output = output;
  char** next = job->arguments;
  for (const char* word : {job->analyzer.c_str(), command, argument, path}) {
    if (word != nullptr) *next++ = const_cast<char*>(word);
  }
  return RunSupervised(*job) ? AnalyzerResult::kDone : AnalyzerResult::kFailed;
}

}  // namespace cudaledger::preload

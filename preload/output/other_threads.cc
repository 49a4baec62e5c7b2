// Tells the program's threads from the driver's and ours by their names.
#include <fcntl.h>

#include <cstdlib>

#include "preload/base/proc_files.h"
#include "preload/base/scoped_guards.h"
#include "preload/output/analyzer_process.h"
#include "preload/python/interpreter.h"

namespace cudaledger::preload {

bool OtherThreadsAreAtRest() {
  if (python::HoldsInterpreterLock()) return true;
  const ScopedBlockSignals blocked;
  const UniqueFd threads(open("/proc/self/task", O_RDONLY | O_CLOEXEC));
  const long self = syscall(SYS_gettid);
  char first[32];
  const std::string_view inherited = ReadFile("/proc/self/comm", first);
  alignas(dirent64) char entries[1024];
  bool at_rest = true;
  const bool listed = ForEachEntry(threads.get(), entries, [&](const char* thread) {
    if (!at_rest || std::strtol(thread, nullptr, 10) == self) return;
    char buffer[32];
    const std::string_view name =
        ReadFile(Text<48>().Format("/proc/self/task/%s/comm", thread).c_str(), buffer);
    at_rest = name.starts_with("cuda") && name != inherited;
  });
  return listed && at_rest;
}

}  // namespace cudaledger::preload

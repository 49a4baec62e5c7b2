#include "analyzer/os/sheltered.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <memory>

#include "absl/cleanup/cleanup.h"

namespace cudaledger::analyzer {

absl::Status RunSheltered(absl::FunctionRef<void()> work) {
  constexpr size_t kStackBytes = 8 << 20;
  const std::unique_ptr<char[]> stack(new char[kStackBytes]);
  sigset_t all, earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &earlier);
  const absl::Cleanup unblock = [&] { pthread_sigmask(SIG_SETMASK, &earlier, nullptr); };
  const auto run = [](void* function) {
    setsid();
    (*static_cast<decltype(work)*>(function))();
    return 0;
  };
  // The helper uses this thread's errno and caches, which is safe because CLONE_VFORK suspends this thread.
  const pid_t helper = clone(run, stack.get() + kStackBytes, CLONE_VM | CLONE_FILES | CLONE_VFORK, &work);
  int status = 0;
  if (helper < 0 || waitpid(helper, &status, __WALL) != helper)
    return absl::InternalError(fmt::format("no helper process could be started: {}", std::strerror(errno)));
  if (WIFSIGNALED(status))
    return absl::AbortedError(fmt::format("the helper process died: {}", strsignal(WTERMSIG(status))));
  return absl::OkStatus();
}

}  // namespace cudaledger::analyzer

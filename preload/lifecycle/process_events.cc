// The constructor, the fork handlers and the wrapper of dlclose.
#include <sys/syscall.h>

#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/core/ledger_access.h"
#include "preload/core/tracking_gaps.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/holders/triggers.h"
#include "preload/lifecycle/lifecycle.h"
#include "preload/monitor/monitor.h"
#include "preload/sources/host_heap/host_heap.h"
#include "preload/sources/interpose/binding/bypass_detection.h"

namespace cudaledger::preload {
namespace {

// The sampler's own threads miss none of the program's calls.
void AfterGivingUpOnLock(bool interrupted) {
  if (!InsideLedger()) return;
  NoteOwnGap(interrupted ? format::TrackingGap::kInterrupted : format::TrackingGap::kStalled);
  StopQueryingDriver();
}

void BeforeFork() {
  if (Ledger* ledger = OwnLedger(); ledger != nullptr && !InsideLedger()) ledger->file.MarkChildren();
  ScopedBlockFork::BeforeFork();
  host_heap::BeforeFork();
}

void AfterForkInParent() {
  ScopedBlockFork::AfterForkInParent();
  host_heap::AfterForkInParent();
}

void AfterForkInChild() {
  host_heap::AfterForkInChild();
  ScopedBlockFork::AfterForkInChild();
  UnloadEpoch::AfterForkInChild();
  holders::AfterForkInChild();
  ForgetHistoryInChild();
  ResetProcessStateInChild();
}

__attribute__((constructor)) void Construct() {
  // LD_PRELOAD loads on the first thread, and `attach` and the Python module on a new one. The program may
  // exit at any moment now.
  if (syscall(SYS_gettid) != getpid()) {
    is_attached = true;
    NoteDriverSeen();
  }
  StartProcess();
}

}  // namespace

void StartProcess() {
  const std::atomic_ref<int> startup(startup_phase);
  if (int idle = 0; !startup.compare_exchange_strong(idle, 1)) {
    for (int pauses = 0; pauses < 1000 && startup != 2; ++pauses) SleepMicroseconds(1000);
    return;
  }
  const ErrnoSaver keep;
  RememberEnvironment(environ);
  RememberStandardError();
  Lock::OnGivingUp(AfterGivingUpOnLock);
  pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
  WatchForExit();
  startup = 2;
}

extern "C" CUDALEDGER_EXPORT int dlclose(void* handle) noexcept {
  DetectBypasses(handle);
  UnloadEpoch::BeginClose();
  const int result = RealDlclose(handle);
  const ErrnoSaver keep;
  UnloadEpoch::EndClose();
  host_heap::AfterUnload();
  holders::AfterUnload();
  return result;
}

}  // namespace cudaledger::preload

// Opens the ledger lazily, gives each thread its state, and starts afresh in a forked child.
#include "preload/core/ledger_access.h"

#include <cstdlib>

#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/base/proc_files.h"
#include "preload/core/call_scope.h"
#include "preload/core/tracking_gaps.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"
#include "preload/lifecycle/exit.h"
#include "preload/monitor/monitor.h"
#include "preload/output/announcement.h"
#include "preload/output/ledger_folder.h"
#include "preload/sources/api/calls.h"
#include "preload/sources/host_heap/host_heap.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

namespace cudaledger::preload {
namespace {

// Zeroed in a forked child: by the kernel (since 4.14), which also covers forks that run no handlers,
// and by our handler.
struct Current {
  std::atomic<Ledger*> ledger;
  pid_t pid;
  Lock opening;
  bool tried;
  std::atomic<bool> warned;
};

std::atomic<Current*> current{nullptr};
std::atomic<int> startup{0};
std::atomic<bool> ever_opened{false};
pthread_key_t thread_exit_key;
bool have_thread_exit_key = false;

void LeaveThread(void*) {
  ThreadLink& link = thread_link;
  if (link.ledger == nullptr || link.inside || link.ledger != CurrentLedger()) return;
  const KeepErrno keep;
  // The thread was cancelled, or called pthread_exit, inside a hooked call.
  if (InsideHookedCall()) NoteAbandonedCall();
  link.inside = true;
  link.ledger->threads.Leave(*link.state);
  link = {nullptr, nullptr, nullptr, nullptr, false, true};
}

Current* MakeCurrent() {
  Current* known = current.load();
  if (known != nullptr) return known;
  auto* fresh = NewPrivate<Current>();
  if (fresh == nullptr) return nullptr;
  madvise(fresh, sizeof *fresh, MADV_WIPEONFORK);
  return current.compare_exchange_strong(known, fresh) ? fresh : known;
}

void Describe(Ledger& ledger) {
  struct Buffer {
    char bytes[format::kMaxStringSize / 2];
  };
  if (const Scratch<Buffer> buffer; buffer) {
    const std::string_view command = ReadFile("/proc/self/cmdline", buffer->bytes);
    ledger.strings.AddFact(format::kMetadataCommand, command.empty() ? program_invocation_name : command);
  }
  ledger.strings.AddFact(format::kMetadataUnwinder, LibunwindIsLoaded() ? "libunwind" : "libgcc");
  ledger.strings.AddFact(format::kMetadataContextUse, "handles");
  ledger.errors.Reserve();
}

void WarnAboutMemory() {
  static std::atomic<bool> warned{false};
  if (!warned.exchange(true))
    PrintLine("cudaledger: warning: there is no memory for a ledger; nothing is tracked");
  // A later call may find memory, and its ledger will have missed this one.
  NoteGap(format::TrackingGap::kOutOfMemory, "");
}

// libunwind opens a pipe and keeps it. That must not take the number of a closed standard stream.
void LoadUnwinder() {
  int placeholders[STDERR_FILENO + 1];
  for (int fd = 0; fd <= STDERR_FILENO; ++fd)
    placeholders[fd] = fcntl(fd, F_GETFD) < 0 ? open("/", O_PATH | O_CLOEXEC) : -1;
  LoadLibunwind();
  for (const int fd : placeholders) {
    if (fd >= 0) close(fd);
  }
}

Ledger* OpenLedger() {
  StartProcess();
  Current* now = MakeCurrent();
  if (now == nullptr) WarnAboutMemory();
  if (now == nullptr) return nullptr;
  if (__atomic_load_n(&now->tried, __ATOMIC_ACQUIRE)) return now->ledger;
  const Undisturbed undisturbed;
  LoadUnwinder();
  Ledger* ledger = nullptr;
  {
    // A child that inherited the new file's descriptor would keep its lock, and so seem to keep us alive.
    const HoldOffFork hold;
    const Locked locked(now->opening);
    if (!locked || now->tried) return now->ledger;
    WarnAboutBadSettings();
    ledger = NewPrivate<Ledger>();
    if (ledger == nullptr) WarnAboutMemory();
    if (ledger != nullptr && !PlaceLedger(ledger->file, ledger->start_unix_us)) ledger = nullptr;
    if (ledger != nullptr) {
      ledger->depth = NumberSetting(Setting::kDepth);
      Describe(*ledger);
      if (!ever_opened.exchange(true)) {
        have_thread_exit_key = pthread_key_create(&thread_exit_key, LeaveThread) == 0;
        std::at_quick_exit([] { MarkEnding(format::ExitKind::kExit, 0); });
      }
      now->pid = getpid();
      now->ledger.store(ledger);
    }
    __atomic_store_n(&now->tried, true, __ATOMIC_RELEASE);
  }
  if (ledger == nullptr) return nullptr;
  Announce(ledger->file);
  DeliverNotes(*ledger);
  api::DeliverCheckpoints(*ledger);
  host_heap::Deliver(*ledger);
  return ledger;
}

// The sampler's own threads miss none of the program's calls.
void AfterGivingUpOnLock(bool interrupted) {
  if (!InsideLedger()) return;
  NoteOwnGap(interrupted ? format::TrackingGap::kInterrupted : format::TrackingGap::kStalled);
  StopQueryingDriver();
}

void BeforeFork() {
  if (Ledger* ledger = OwnLedger(); ledger != nullptr && !InsideLedger()) ledger->file.MarkChildren();
  HoldOffFork::BeforeFork();
  host_heap::BeforeFork();
}

void AfterForkInParent() {
  HoldOffFork::AfterForkInParent();
  host_heap::AfterForkInParent();
}

void AfterForkInChild() {
  host_heap::AfterForkInChild();
  HoldOffFork::AfterForkInChild();
  UnloadEpoch::AfterForkInChild();
  ForgetHistoryInChild();
  if (Current* now = current.load()) new (now) Current{};
}

__attribute__((constructor)) void Construct() { StartProcess(); }

}  // namespace

void StartProcess() {
  if (int idle = 0; !startup.compare_exchange_strong(idle, 1)) {
    for (int pauses = 0; pauses < 1000 && startup != 2; ++pauses) SleepMicroseconds(1000);
    return;
  }
  const KeepErrno keep;
  RememberEnvironment();
  RememberStandardError();
  Lock::OnGivingUp(AfterGivingUpOnLock);
  pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
  WatchForExit();
  startup = 2;
}

CUDALEDGER_EARLY bool ProcessHasStarted() {
  return __atomic_load_n(reinterpret_cast<int*>(&startup), __ATOMIC_ACQUIRE) == 2;
}

Ledger* CurrentLedger() {
  const Current* now = current.load(std::memory_order_acquire);
  return now == nullptr ? nullptr : now->ledger.load(std::memory_order_acquire);
}

Ledger* OwnLedger() {
  Ledger* ledger = CurrentLedger();
  return ledger != nullptr && current.load()->pid == getpid() ? ledger : nullptr;
}

bool ParentUsedCuda() { return ever_opened && CurrentLedger() == nullptr; }

bool InsideLedger() { return thread_link.inside; }

void LedgerAccess::Enter(Need need) {
  errno_at_ = &errno;
  errno_ = errno;
  ThreadLink& link = thread_link;
  ledger_ = CurrentLedger();
  if (link.inside) [[unlikely]] {
    if (ledger_ != nullptr) ledger_->file.NoteGap(format::TrackingGap::kInterrupted);
    return;
  }
  link.inside = entered_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (ledger_ == nullptr && need == kOpen) [[unlikely]]
    ledger_ = OpenLedger();
  if (ledger_ == nullptr) return;
  if (link.ledger != ledger_) [[unlikely]] {
    link.state = ledger_->threads.Enter(ledger_->Now());
    link.current = &current.load()->ledger;
    link.errno_at = errno_at_;
    link.ledger = link.state != nullptr ? ledger_ : nullptr;
    if (link.state == nullptr) ledger_->file.NoteGap(format::TrackingGap::kOutOfMemory);
    if (have_thread_exit_key) pthread_setspecific(thread_exit_key, link.state);
  }
  thread_ = link.state;
}

void WarnIfIncomplete(Ledger& ledger) {
  std::atomic<bool>& warned = current.load()->warned;
  if (ledger.file.gaps() != 0 && !warned && !warned.exchange(true)) WarnAboutGap(ledger);
}

}  // namespace cudaledger::preload

// Opens the ledger at the first CUDA call, and gives it what came before.
#include <fcntl.h>

#include <cstdlib>

#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/base/proc_files.h"
#include "preload/core/ledger_access.h"
#include "preload/core/tracking_gaps.h"
#include "preload/core/wiring.h"
#include "preload/elf/fork_safety.h"
#include "preload/holders/triggers.h"
#include "preload/lifecycle/lifecycle.h"
#include "preload/monitor/monitor.h"
#include "preload/output/ledger_folder.h"
#include "preload/output/messages.h"
#include "preload/sources/api/calls.h"
#include "preload/sources/host_heap/host_heap.h"
#include "preload/sources/pools/cupy.h"
#include "preload/sources/pools/xla.h"

namespace cudaledger::preload {
namespace {

void Describe(Ledger& ledger) {
  if (const Scratch<ByteBuffer<format::kMaxStringSize / 2>> buffer; buffer) {
    const std::string_view command = ReadFile("/proc/self/cmdline", buffer->bytes);
    ledger.strings.AddMetadata(format::kMetadataCommand, command.empty() ? program_invocation_name : command);
  }
  ledger.strings.AddMetadata(format::kMetadataUnwinder, LibunwindIsLoaded() ? "libunwind" : "libgcc");
  ledger.strings.AddMetadata(format::kMetadataContextUse, "handles");
  ledger.strings.AddMetadata(format::kMetadataLifetimes, "recorded");
  if (NumberSetting(Setting::kNoPools) != 0) ledger.strings.AddMetadata(format::kMetadataNoPools, "1");
  if (NumberSetting(Setting::kNoCaching) != 0) ledger.strings.AddMetadata(format::kMetadataNoCaching, "1");
  if (is_attached) ledger.strings.AddMetadata(format::kMetadataAttached, "1");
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

}  // namespace

Ledger* OpenLedger() {
  StartProcess();
  ProcessState* now = MakeProcessState();
  if (now == nullptr) WarnAboutMemory();
  if (now == nullptr) return nullptr;
  if (__atomic_load_n(&now->tried, __ATOMIC_ACQUIRE)) return now->ledger;
  const ScopedBlockSignals blocked;
  LoadUnwinder();
  Ledger* ledger = nullptr;
  {
    // A child that inherited the new file's descriptor would keep its lock, and so seem to keep us alive.
    const ScopedBlockFork hold;
    const LockGuard locked(now->opening);
    if (!locked || now->tried) return now->ledger;
    WarnAboutBadSettings();
    ledger = NewPrivate<Ledger>();
    if (ledger == nullptr) WarnAboutMemory();
    if (ledger != nullptr && !CreateLedgerFile(ledger->file, ledger->start_unix_us)) ledger = nullptr;
    if (ledger != nullptr) {
      ledger->depth = NumberSetting(Setting::kDepth);
      Describe(*ledger);
      AdoptPrimaryContexts(*ledger);
      // A forked child has its parent's handler.
      if (!ParentUsedCuda()) std::at_quick_exit([] { MarkEnding(format::ExitKind::kExit, 0); });
      SetCurrentLedger(*now, *ledger);
    }
    __atomic_store_n(&now->tried, true, __ATOMIC_RELEASE);
  }
  if (ledger == nullptr) return nullptr;
  Announce(ledger->file);
  FlushEarlyNotes(*ledger);
  api::FlushEarlyCheckpoints(*ledger);
  host_heap::FlushEarlySamples(*ledger);
  return ledger;
}

void OnFirstCreate(Ledger& ledger) {
  AfterFirstCreate(ledger);
  holders::WatchPython();
}

void OnOutOfMemory() { holders::AfterOutOfMemory(CUDALEDGER_OWN_POSITION()); }

bool OnSearchRequest(Ledger& ledger, uint32_t request) {
  return holders::BeginRequestedSearch(ledger, request);
}

void RevealFrameworkBlocks() { xla::RevealBuffers(); }

DlsymFunction* RouteFrameworkLookUp(const char* name) {
  if (std::string_view(name).starts_with("PyInit_")) {
    cupy::BeforeLoadingExtension(name);
    holders::WatchPython();
  }
  return SameText(name, xla::kEntryPoint) ? xla::LookUpEntryPoint : nullptr;
}

std::optional<uint64_t> ReadAllocatorCache(uint64_t now_us) { return host_heap::AllocatorCacheBytes(now_us); }

}  // namespace cudaledger::preload

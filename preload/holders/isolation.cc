// The copy has no descriptors, cannot write to shared memory, and watches its own time and memory.
#include "preload/holders/isolation.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "catalog/libraries.h"
#include "preload/base/proc_files.h"
#include "preload/core/ledger_access.h"
#include "preload/elf/fork_safety.h"
#include "preload/holders/heap/heap_record.h"

namespace cudaledger::preload::holders {
namespace {

constexpr long kCloseRange = 436;  // The call's number on every processor, since Linux 5.9.
constexpr long kTickMicroseconds = 20'000;
// Time passes, but the copy uses none of it. A busy machine does not do that for so long.
constexpr int kMaxIdleTicks = 50;

struct {
  Results* results;
  pid_t parent;
  uint64_t deadline_us;
  uint64_t max_faults;
  int idle_ticks;
  uint64_t used_us;
} watch;

[[noreturn]] void GiveUp(const char* problem) {
  watch.results->NoteProblem(watch.results->running, problem);
  EndCopy();
}

// Each page that the copy takes for itself is one fault.
void OnTick(int) {
  const ErrnoSaver keep;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const uint64_t used_us = ClockMicroseconds(CLOCK_THREAD_CPUTIME_ID);
  const bool idle = used_us - std::exchange(watch.used_us, used_us) < kTickMicroseconds / 100;
  watch.idle_ticks = idle ? watch.idle_ticks + 1 : 0;
  if (getppid() != watch.parent) EndCopy();
  if (MonotonicUs() > watch.deadline_us) GiveUp("the search reached its time limit of 20 s");
  if (static_cast<uint64_t>(usage.ru_minflt) > watch.max_faults)
    GiveUp("the search reached its memory limit");
  watch.results->worth_repeating = watch.idle_ticks > kMaxIdleTicks;
  if (watch.idle_ticks > kMaxIdleTicks) GiveUp("the search waited for a lock that another thread had");
}

// The program's handlers must not run, and its crash reporter least of all.
void TakeOverSignals() {
  static_assert(kMaxSearchSeconds == 20, "OnTick says so");
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS, SIGALRM}) {
    struct sigaction action {};
    action.sa_handler =
        signal == SIGALRM ? OnTick : [](int) { GiveUp("the search crashed, in a copy of the process"); };
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
    sigaddset(&handled, signal);
  }
  sigprocmask(SIG_UNBLOCK, &handled, nullptr);
  const itimerval ticks{{0, kTickMicroseconds}, {0, kTickMicroseconds}};
  setitimer(ITIMER_REAL, &ticks, nullptr);
}

// A copy of a descriptor would keep the program's pipes, connections and locks open.
void CloseDescriptors() {
  if (syscall(kCloseRange, 0, ~0U, 0) == 0) return;
  syscall(SYS_close, 0);
  const auto folder = static_cast<int>(syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY));
  alignas(dirent64) char entries[4096];
  ForEachEntry(folder, entries, [&](const char* name) {
    if (const long fd = std::strtol(name, nullptr, 10); fd != folder) syscall(SYS_close, fd);
  });
  syscall(SYS_close, folder);
}

void Protect(AddressRange range, int protection) {
  syscall(SYS_mprotect, range.start, range.size, protection);
}

}  // namespace

bool Isolate(AddressSpace& space, Results& results, uint64_t max_bytes) {
  CloseDescriptors();
  watch = {&results,
           getppid(),
           MonotonicUs() + uint64_t{kMaxSearchSeconds} * 1'000'000,
           max_bytes / static_cast<uint64_t>(getpagesize()),
           0,
           0};
  TakeOverSignals();
  ResetProcessStateInChild();
  MarkLoaderStuck();
  heap_record.StopRecordingMappings();
  heap_record.AfterForkInChild();
  prctl(PR_SET_NAME, "cudaledger-copy");
  // If memory runs out, the kernel is to end the copy and not the program.
  if (const UniqueFd score(open("/proc/self/oom_score_adj", O_WRONLY)); score)
    syscall(SYS_write, score.get(), "1000", 4);
  const bool has_areas = space.ReadAreas();
  for (const Area& area : space.areas()) {
    if (area.sort == Area::kDevice) Protect(area.range, PROT_NONE);
    if (area.sort != Area::kDevice && area.shared && area.writable &&
        !area.range.Contains(reinterpret_cast<uintptr_t>(&results)))
      Protect(area.range, PROT_READ);
  }
  // A fault would otherwise copy, or clear, 2 MiB.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  prctl(PR_SET_DUMPABLE, 0);
  const rlimit none{0, 0};
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_CORE}) setrlimit(resource, &none);
  return has_areas;
}

void ShutOutDriver(const AddressSpace& space) {
  ForEachObject([&](const LoadedObject& object) {
    for (const auto& segment :
         IsDriverFile(BaseName(object.name)) ? object.headers : object.headers.first(0)) {
      const bool is_code = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
      if (const Area* area = is_code ? space.AreaAt(object.bias + segment.p_vaddr) : nullptr)
        Protect(area->range, PROT_READ);
    }
    return false;
  });
}

void EndCopy() {
  for (;;) syscall(SYS_exit_group, 0);
}

}  // namespace cudaledger::preload::holders

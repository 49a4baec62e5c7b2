// The exit handler, and the wrappers of the calls that end a program without running one.
#include <alloca.h>
#include <sys/syscall.h>

#include <cstdarg>
#include <cstdlib>

#include "preload/core/call_scope.h"
#include "preload/core/ledger_access.h"
#include "preload/elf/dynamic_section.h"
#include "preload/holders/triggers.h"
#include "preload/lifecycle/lifecycle.h"
#include "preload/monitor/monitor.h"
#include "preload/output/messages.h"
#include "preload/sources/interpose/binding/bypass_detection.h"

namespace cudaledger::preload {
namespace {

void AtExit(int status, void*) {
  const ErrnoSaver keep;
  // A signal handler that calls exit may have interrupted this thread while it held a lock.
  const bool interrupted = InsideLedger();
  if (interrupted) {
    Lock::AbandonAll();
  } else {
    if (InsideHookedCall()) ForgetAbandonedCalls(CUDALEDGER_CALLER());
    DetectBypasses();
    holders::WaitForSearch();
  }
  MarkEnding(format::ExitKind::kExit, status);
  if (Ledger* ledger = OwnLedger()) PrintSummary(*ledger, interrupted);
}

[[noreturn]] void ExitAtOnce(int status, const Caller& caller) {
  static void (*real)(int) = nullptr;
  Ledger* ledger = InsideLedger() ? nullptr : OwnLedger();
  if (ledger != nullptr && InsideHookedCall()) ForgetAbandonedCalls(caller);
  MarkEnding(format::ExitKind::kExit, status);
  if (ledger != nullptr) PrintSummaryOfWorker(*ledger);
  if (NextFunction(real, "_exit") != nullptr) real(status);
  for (;;) syscall(SYS_exit_group, status);
}

// The exit handlers may wait for threads that need a lock which the interrupted thread holds.
[[gnu::noinline]] void PrepareExit(holders::OwnPosition position) {
  if (InsideLedger()) Lock::AbandonAll();
  StopHistory();
  holders::BeforeExit(position);
}

// The C library ends the parent with an _exit of its own. The child has no ledger yet.
int Daemon(int keep_folder, int keep_streams) {
  static int (*real)(int, int) = nullptr;
  MarkEnding(format::ExitKind::kExit, 0);
  const int result = NextFunction(real, "daemon")(keep_folder, keep_streams);
  MarkEnding(format::ExitKind::kNone, 0);
  return result;
}

// An exec drops the mapping and its lock, which would look like a death.
template <class... Arguments>
int Exec(int (*&cache)(Arguments...), const char* name, Arguments... arguments) {
  MarkEnding(format::ExitKind::kExec, 0);
  const int result = NextFunction(cache, name)(arguments...);
  MarkEnding(format::ExitKind::kNone, 0);
  return result;
}

// Collects the arguments of execl and its variants, and calls `exec(arguments)` with `rest` just past them.
template <class Function>
int ExecList(const char* first, va_list& rest, Function exec) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* argument = first; argument != nullptr; argument = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return exec(arguments);
}

}  // namespace

void WatchForExit() { on_exit(AtExit, nullptr); }

void MarkEnding(format::ExitKind ending, int code) {
  Ledger* ledger = OwnLedger();
  if (ledger == nullptr) return;
  format::Status& status = ledger->file.status();
  status.code.Set(static_cast<uint8_t>(code));
  status.end_us.Set(MonotonicUs() - ledger->start_us);
  status.ending.Set(static_cast<uint64_t>(ending));
}

}  // namespace cudaledger::preload

using cudaledger::preload::Exec;
using cudaledger::preload::ExecList;

extern "C" {

// Not declared as exit, which cannot return: this way the call is a jump, and leaves no frame.
CUDALEDGER_EXPORT void CudaledgerExit(int status) __asm__("exit");
void CudaledgerExit(int status) {
  static void (*real)(int) = nullptr;
  cudaledger::preload::PrepareExit(CUDALEDGER_OWN_POSITION());
  cudaledger::preload::NextFunction(real, "exit")(status);
}
CUDALEDGER_EXPORT int daemon(int keep_folder, int keep_streams) noexcept {
  return cudaledger::preload::Daemon(keep_folder, keep_streams);
}
CUDALEDGER_EXPORT void _exit(int status) { cudaledger::preload::ExitAtOnce(status, CUDALEDGER_CALLER()); }
CUDALEDGER_EXPORT void _Exit(int status) noexcept {
  cudaledger::preload::ExitAtOnce(status, CUDALEDGER_CALLER());
}

#define CUDALEDGER_EXEC(name, parameters, ...)     \
  CUDALEDGER_EXPORT int name parameters noexcept { \
    static int(*real) parameters = nullptr;        \
    return Exec(real, #name, __VA_ARGS__);         \
  }
CUDALEDGER_EXEC(execv, (const char* path, char* const* argv), path, argv)
CUDALEDGER_EXEC(execvp, (const char* file, char* const* argv), file, argv)
CUDALEDGER_EXEC(execve, (const char* path, char* const* argv, char* const* envp), path, argv, envp)
CUDALEDGER_EXEC(execvpe, (const char* file, char* const* argv, char* const* envp), file, argv, envp)
CUDALEDGER_EXEC(fexecve, (int fd, char* const* argv, char* const* envp), fd, argv, envp)

#define CUDALEDGER_EXEC_LIST(name, call)                                          \
  CUDALEDGER_EXPORT int name(const char* path, const char* first, ...) noexcept { \
    va_list rest;                                                                 \
    va_start(rest, first);                                                        \
    const int result = ExecList(first, rest, [&](char** argv) { return call; });  \
    va_end(rest);                                                                 \
    return result;                                                                \
  }
CUDALEDGER_EXEC_LIST(execl, execv(path, argv))
CUDALEDGER_EXEC_LIST(execlp, execvp(path, argv))
CUDALEDGER_EXEC_LIST(execle, execve(path, argv, va_arg(rest, char* const*)))

// AddressSanitizer otherwise refuses to start behind a preload. Ours replaces nothing that it checks.
CUDALEDGER_EXPORT CUDALEDGER_EARLY const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // extern "C"

// One thread at a time is stopped, until one is found at a safe point. That one only starts a new thread,
// which loads the library while the program goes on. No thread is ever left in a state that needs this
// process.
#include "analyzer/attach/inject.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "analyzer/attach/detour.h"
#include "analyzer/os/proc.h"
#include "analyzer/os/sheltered.h"

namespace cudaledger::analyzer {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kMaxWaitForSafePoint = 5s;
constexpr auto kMaxWaitForStuckThread = 200ms;
constexpr auto kMaxWaitForProcessor = 10s;
constexpr auto kMaxWaitForAnswer = 60s;
// Libraries come and go meanwhile.
constexpr auto kMaxAgeOfModules = 250ms;
constexpr size_t kCodeBytes = 384;

// The allocator and the loader make none of these with a lock held. A stop is noticeable in the last ones: a
// timeout starts again, or the SIGCHLD that the thread expects wakes another thread.
enum class Wait : uint8_t { kHarmless, kNone, kNoticeable, kOther };
Wait WaitOf(int64_t call, uint64_t second_argument) {
  switch (call) {
    case -1:
      return Wait::kNone;
    case SYS_futex:
      // Conditions and semaphores wait in this way, and locks do not.
      return (second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? Wait::kHarmless : Wait::kOther;
#ifdef __x86_64__
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
#endif
    case SYS_restart_syscall:
    case SYS_read:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_rt_sigsuspend:
      return Wait::kHarmless;
#ifdef __x86_64__
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_rt_sigtimedwait:
#else
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
#endif
    case SYS_wait4:
    case SYS_waitid:
      return Wait::kNoticeable;
    default:
      return Wait::kOther;
  }
}

// Those that a stop disturbs least come first. One that is in some other call is not worth stopping.
std::vector<ListedThread> CandidatesOf(pid_t pid) {
  const auto wait_of = [](const ListedThread& thread) { return WaitOf(thread.call, thread.second_argument); };
  std::vector<ListedThread> threads;
  for (const pid_t id : ThreadsOf(pid)) {
    const std::string text =
        ReadWholeFile(ProcPath(pid, fmt::format("task/{}/syscall", id)), 512).value_or("");
    ListedThread thread{id};
    std::sscanf(text.c_str(), "%ld %*x %lx %*x %*x %*x %*x %lx", &thread.call, &thread.second_argument,
                &thread.stack_pointer);
    if (wait_of(thread) != Wait::kOther) threads.push_back(thread);
  }
  std::ranges::stable_sort(threads, {}, wait_of);
  return threads;
}

// The kernel restarts such a sequence when it is interrupted, but would not if the thread had been sent away.
bool IsInRestartableSequence(const Target& target, pid_t thread) {
  constexpr int kGetConfiguration = 0x420F;  // PTRACE_GET_RSEQ_CONFIGURATION.
  uint64_t configuration[3] = {};
  uint64_t sequence = 0;
  return syscall(SYS_ptrace, kGetConfiguration, thread, sizeof configuration, configuration) > 0 &&
         configuration[0] != 0 &&
         target.Read(configuration[0] + sizeof(uint64_t), &sequence, sizeof sequence) && sequence != 0;
}

// A thread that is gone counts as one that has ended.
ProcessStatus StatusOf(pid_t thread) {
  return StatusOfProcess(thread).value_or(ProcessStatus{"", 0, true, 'Z'});
}

// Returns the wait status, or 0 for a thread that is stuck in the kernel. One that only waits for a processor
// is given longer, because the request to stop may have broken its system call, which must be put right.
int WaitForStop(pid_t thread) {
  int status = 0;
  for (const Clock::time_point start = Clock::now(); waitpid(thread, &status, __WALL | WNOHANG) == 0;
       std::this_thread::sleep_for(20us)) {
    const Clock::duration waited = Clock::now() - start;
    if (waited < kMaxWaitForStuckThread) continue;
    const char state = StatusOf(thread).state;
    if ((state != 'R' && state != 't') || waited > kMaxWaitForProcessor) break;
  }
  return status;
}

// False if this thread was no use. When the caller ends, the kernel lets go of a thread that never stopped.
absl::StatusOr<bool> TryThread(const Target& target, const ListedThread& listed, const Detour& detour,
                               const AttachRequest& request, Clock::duration& pause) {
  const pid_t thread = listed.id;
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) {
    // One that is ending refuses too.
    if (errno != EPERM || thread != target.pid() || StatusOf(thread).state == 'Z') return false;
    return absl::PermissionDeniedError(
        "ptrace is not permitted; in a container, add the capability with --cap-add SYS_PTRACE");
  }
  const Clock::time_point start = Clock::now();
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  const int status = WaitForStop(thread);
  if (!WIFSTOPPED(status)) return false;
  // It may have stopped for a signal of the program's, which must be passed on, or together with its process.
  const bool has_signal = status >> 16 == 0;
  bool sent = false;
  StoppedThread stopped(listed);
  if (!has_signal && WSTOPSIG(status) == SIGTRAP) {
    const Wait wait = WaitOf(stopped.SystemCall(), stopped.SecondArgument());
    sent = wait != Wait::kOther && target.IsAtSafePoint(thread, wait != Wait::kNone) &&
           (wait != Wait::kNone || !IsInRestartableSequence(target, thread)) &&
           target.Write(detour.code, cudaledger_injected, cudaledger_injected_end - cudaledger_injected) &&
           stopped.Send(target, detour, request);
  }
  ptrace(PTRACE_DETACH, thread, nullptr, static_cast<intptr_t>(has_signal ? WSTOPSIG(status) : 0));
  pause += Clock::now() - start;
  return sent;
}

absl::StatusOr<Detour> PlanDetour(const Target& target, AttachRequest& request) {
  request.dlopen = target.FunctionAt("dlopen");
  request.dlsym = target.FunctionAt("dlsym");
  request.dlerror = target.FunctionAt("dlerror");
  const Detour detour{target.RoomForCode(kCodeBytes), target.FunctionAt("pthread_create"),
                      target.FunctionAt("__errno_location"), target.FreeAddress()};
  if (std::min({request.dlopen, request.dlsym, request.dlerror, detour.pthread_create,
                detour.errno_location}) == 0)
    return absl::FailedPreconditionError(
        "it has not loaded libdl and libpthread, and so cannot be using CUDA yet");
  if (detour.code == 0 || detour.request == 0 ||
      cudaledger_injected_end - cudaledger_injected > ptrdiff_t{kCodeBytes})
    return absl::FailedPreconditionError(
        "its memory has no room for the few instructions that load the library");
  return detour;
}

absl::StatusOr<std::string> AwaitAnswer(const Target& target, uint64_t address) {
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < kMaxWaitForAnswer;
       std::this_thread::sleep_for(1ms)) {
    AttachRequest request{};
    if (StatusOf(target.pid()).ended) return absl::AbortedError("it has ended");
    if (!target.Read(address, &request.state, sizeof request.state) ||
        request.state == AttachRequest::kPending || !target.Read(address, &request, sizeof request))
      continue;
    const std::string answer(request.answer, strnlen(request.answer, sizeof request.answer));
    if (request.state == AttachRequest::kRecording) return answer;
    if (request.state == AttachRequest::kNoThread)
      return absl::ResourceExhaustedError(
          fmt::format("it could not start a thread: {}", std::strerror(static_cast<int>(request.error))));
    return absl::FailedPreconditionError(
        request.state == AttachRequest::kNotLoaded ? "it could not load the library: " + answer : answer);
  }
  return absl::DeadlineExceededError("it has not loaded the library within a minute, and may still do so");
}

absl::StatusOr<Attachment> Inject(pid_t pid, AttachRequest& request) {
  Clock::duration pause{};
  for (const Clock::time_point deadline = Clock::now() + kMaxWaitForSafePoint; Clock::now() < deadline;) {
    const absl::StatusOr<Target> target = Target::Open(pid);
    const absl::StatusOr<Detour> detour = target.ok() ? PlanDetour(*target, request) : target.status();
    if (!detour.ok()) return detour.status();
    for (const Clock::time_point opened = Clock::now(); Clock::now() - opened < kMaxAgeOfModules;
         std::this_thread::sleep_for(10ms)) {
      for (const ListedThread& thread : CandidatesOf(pid)) {
        // A tracer that died would make a call such as epoll_wait fail, and one that was stopped would leave
        // the thread stopped.
        absl::StatusOr<bool> sent = false;
        const absl::Status ran =
            RunSheltered([&] { sent = TryThread(*target, thread, *detour, request, pause); });
        if (!ran.ok()) return ran;
        if (!sent.ok()) return sent.status();
        if (!*sent) continue;
        const absl::StatusOr<std::string> ledger = AwaitAnswer(*target, detour->request);
        if (!ledger.ok()) return ledger.status();
        return Attachment{*ledger, std::chrono::duration_cast<std::chrono::microseconds>(pause)};
      }
    }
  }
  return absl::DeadlineExceededError(
      fmt::format("for 5 s, {}. It goes on as before; try again", kWhyNoThreadIsSafe));
}

}  // namespace

size_t TransferRegisters(int request, pid_t thread, int set, void* data, size_t size) {
  iovec buffer{data, size};
  return syscall(SYS_ptrace, request, thread, set, &buffer) == 0 ? buffer.iov_len : 0;
}

absl::StatusOr<Attachment> Attach(pid_t pid, const std::string& preload,
                                  const std::vector<std::string>& variables,
                                  std::chrono::microseconds max_duration) {
  static_assert(offsetof(AttachRequest, entry_point) == 40 && offsetof(AttachRequest, answer) == 64 &&
                offsetof(AttachRequest, library) == 1088);
  if (const absl::Status possible = CheckAttachable(pid, preload); !possible.ok()) return possible;
  AttachRequest request{AttachRequest::kPending,
                        0,
                        0,
                        0,
                        0,
                        "cudaledger_attach",
                        {},
                        {},
                        static_cast<uint64_t>(max_duration.count()),
                        {}};
  const std::string joined = fmt::format("{}", fmt::join(variables, std::string(1, '\0')));
  if (preload.size() >= sizeof request.library || joined.size() + 2 > sizeof request.variables)
    return absl::InvalidArgumentError(
        "the path of cudaledger or of the output folder is too long to attach with");
  preload.copy(request.library, preload.size());
  joined.copy(request.variables, joined.size());
  absl::StatusOr<Attachment> attachment = Inject(pid, request);
  if (attachment.ok()) return attachment;
  if (HasEndedOrIsEnding(pid)) attachment = absl::AbortedError("it has ended");
  return absl::Status(attachment.status().code(), fmt::format("cannot attach to process {}: {}", pid,
                                                              std::string(attachment.status().message())));
}

}  // namespace cudaledger::analyzer

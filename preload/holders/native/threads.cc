// The helper shares the program's memory. If it dies, the kernel lets the threads go on.
#include "preload/holders/native/threads.h"

#include <elf.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#ifdef __aarch64__
#include <asm/ptrace.h>
#endif

#include <cstdlib>
#include <utility>

#include "preload/base/clock.h"
#include "preload/base/proc_files.h"

namespace cudaledger::preload::holders {

// Since glibc 2.32.
extern "C" __attribute__((weak)) char __libc_single_threaded;  // NOLINT(bugprone-reserved-identifier)

namespace {

constexpr uint64_t kMaxStopUs = 500'000;
constexpr uint64_t kMaxStoppedUs = 30'000'000;
constexpr long kStopPollMicroseconds = 20;
constexpr char kNotListed[] = "the program's threads could not be listed";
constexpr char kNotAllowed[] =
    "the program's other threads could not be stopped, because ptrace is not allowed or a debugger has them";

long Trace(int request, pid_t thread, uintptr_t address = 0, uintptr_t data = 0) {
  return syscall(SYS_ptrace, request, thread, address, data);
}

bool Transfer(int request, pid_t thread, int set, void* registers, size_t size) {
  iovec buffer{registers, size};
  return Trace(request, thread, set, reinterpret_cast<uintptr_t>(&buffer)) == 0;
}

// The driver's threads know the handles that it gave out, and that does not count. Ours hold none.
bool IsDriversOrOurs(std::string_view name) {
  return name == "cuda-EvtHandlr" || name == "cudaledger" || name.starts_with("cudaledger-") ||
         (name.starts_with("cuda") && name.size() > 8 &&
          name.find_first_not_of("0123456789abcdef", 4) == name.npos);
}

// Empty if the thread has ended.
std::string_view NameOf(pid_t process, pid_t thread, std::span<char> buffer) {
  const std::string_view status =
      ReadFile(Text<64>().Format("/proc/%d/task/%d/stat", process, thread).c_str(), buffer);
  const size_t end = status.rfind(')');
  if (end == status.npos || After(status, end).starts_with(") Z") || After(status, end).starts_with(") X"))
    return {};
  const std::string_view name = After(First(status, end), status.find('(') + 1);
  return name.empty() ? "?" : name;
}

bool ReadRegisters(ThreadSnapshot& thread) {
#ifdef __x86_64__
  user_regs_struct general{};
#else
  user_pt_regs general{};  // The kernel's name, since an old glibc has none.
#endif
  if (!Transfer(PTRACE_GETREGSET, thread.id, NT_PRSTATUS, &general, sizeof general)) return false;
  std::memcpy(thread.registers, &general, sizeof general);
  const std::span vectors = std::span(thread.registers).subspan(sizeof general / sizeof(uintptr_t));
  const auto read_vectors = [&](int set) {
    return Transfer(PTRACE_GETREGSET, thread.id, set, vectors.data(), vectors.size_bytes());
  };
#ifdef __x86_64__
  constexpr uintptr_t kRedZone = 128;
  constexpr long kRestartUnlessHandled = -514;  // The kernel's ERESTARTNOHAND.
  thread.at = {general.rip + 1, general.rsp, general.rbp};
  thread.thread_pointer = general.fs_base;
  const auto call = static_cast<long>(general.orig_rax);
  thread.lowest_in_use = general.rsp - kRedZone;
  // The kernel resumes most calls after a stop, but lets a few fail, such as epoll_wait.
  if (call >= 0 && call != SYS_close && static_cast<long>(general.rax) == -EINTR && thread.signal == 0) {
    general.rax = kRestartUnlessHandled;
    Transfer(PTRACE_SETREGSET, thread.id, NT_PRSTATUS, &general, sizeof general);
  }
  return read_vectors(NT_X86_XSTATE) || read_vectors(NT_FPREGSET);
#else
  thread.at = {general.pc + 1, general.sp, general.regs[processor::kFramePointer]};
  thread.lowest_in_use = general.sp;
  return Transfer(PTRACE_GETREGSET, thread.id, NT_ARM_TLS, &thread.thread_pointer,
                  sizeof thread.thread_pointer) &&
         read_vectors(NT_FPREGSET);
#endif
}

}  // namespace

void ThreadStopper::AddOwnThread(const OwnPosition& position) {
  ThreadSnapshot& own = threads_[count_++];
  own.id = static_cast<pid_t>(syscall(SYS_gettid));
  prctl(PR_GET_NAME, own.name);
  own.at = position.caller;
  own.lowest_in_use = position.lowest_in_use;
  own.thread_pointer = processor::ThreadPointer();
  own.state = ThreadSnapshot::kStopped;
}

// Calls `visit(id, name)` for each of the program's living threads that is not listed yet. Returns whether
// those were all: the kernel ends the list early if the thread that it has come to exits.
bool ThreadStopper::ForEachNewThread(auto visit) {
  const UniqueFd folder(open(Text<32>().Format("/proc/%d/task", process_).c_str(), O_RDONLY | O_CLOEXEC));
  // The folder has a link for each thread, and two more.
  const auto links = [&] {
    struct stat status {};
    return fstat(folder.get(), &status) == 0 ? status.st_nlink : 0;
  };
  const auto links_before = links();
  alignas(dirent64) char entries[2048];
  size_t seen = 0;
  const bool listed = ForEachEntry(folder.get(), entries, [&](const char* entry) {
    const auto id = static_cast<pid_t>(std::strtol(entry, nullptr, 10));
    ++seen;
    if (id == own_thread_ || std::ranges::count(threads(), id, &ThreadSnapshot::id) != 0) return;
    char buffer[96];
    const std::string_view name = NameOf(process_, id, buffer);
    // A thread takes its name from the program, which may be called anything.
    if (!name.empty() && (!IsDriversOrOurs(name) || name == First(program_invocation_short_name, 15)))
      visit(id, name);
  });
  return listed && seen + 2 >= std::max(links_before, links());
}

// It looks once even after the deadline: a thread that has stopped needs its call mended and its signal kept.
bool ThreadStopper::WaitForStop(ThreadSnapshot& thread, uint64_t deadline_us) const {
  for (int status = 0;; SleepMicroseconds(kStopPollMicroseconds)) {
    const long changed = syscall(SYS_wait4, thread.id, &status, __WALL | WNOHANG, nullptr);
    // The first thread's end is not announced while there are others.
    char buffer[96];
    if (changed == 0 && (thread.id != process_ || !NameOf(process_, thread.id, buffer).empty())) {
      if (MonotonicUs() < deadline_us) continue;
      return false;
    }
    thread.state = changed > 0 && WIFSTOPPED(status) ? ThreadSnapshot::kStopped : ThreadSnapshot::kGone;
    // It stopped for a signal of the program's, which must be passed on.
    if (thread.state == ThreadSnapshot::kStopped && status >> 16 == 0) thread.signal = WSTOPSIG(status);
    return thread.state == ThreadSnapshot::kGone || ReadRegisters(thread);
  }
}

// Threads that still run can start others, so the list is read until it has no more.
const char* ThreadStopper::StopAll() {
  const uint64_t deadline_us = MonotonicUs() + kMaxStopUs;
  const char* problem = nullptr;
  for (size_t first = count_;; first = count_) {
    const bool listed = ForEachNewThread([&](pid_t id, std::string_view name) {
      if (problem != nullptr) return;
      char buffer[96];
      if (count_ == kMaxThreads) {
        problem = "the program has too many threads";
      } else if (Trace(PTRACE_SEIZE, id) == 0) {
        ThreadSnapshot& thread = threads_[count_++] = {};
        thread.id = id;
        std::ranges::copy(First(name, sizeof thread.name - 1), thread.name);
        Trace(PTRACE_INTERRUPT, id);
      } else if (errno != ESRCH && !NameOf(process_, id, buffer).empty()) {
        problem = kNotAllowed;
      }
    });
    for (ThreadSnapshot& thread : std::span(threads_ + first, threads_ + count_)) {
      if (!WaitForStop(thread, deadline_us)) problem = "one of the program's threads did not stop in time";
    }
    if (problem != nullptr || (listed && first == count_)) return problem;
    if (!listed && MonotonicUs() > deadline_us) return kNotListed;
  }
}

int ThreadStopper::RunHelper() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const size_t first = count_;
  problem_ = StopAll();
  phase_ = kStopped;
  syscall(SYS_futex, &phase_, FUTEX_WAKE_PRIVATE, 1);
  const timespec timeout = AsTimespec(kMaxStoppedUs);
  if (problem_ == nullptr) syscall(SYS_futex, &phase_, FUTEX_WAIT_PRIVATE, kStopped, &timeout);
  for (const ThreadSnapshot& thread : threads().subspan(first))
    Trace(PTRACE_DETACH, thread.id, 0, thread.signal);
  return 0;
}

const char* ThreadStopper::StopWithHelper() {
  phase_ = kStopping;
  // With no signal at its end, the program's wait calls do not see it.
  helper_ = clone([](void* self) { return static_cast<ThreadStopper*>(self)->RunHelper(); },
                  std::end(helper_stack_), CLONE_VM | CLONE_FILES | CLONE_UNTRACED, this);
  if (helper_ < 0) return "no process could be started to stop the program's other threads";
  // The helper has this thread's errno, so nothing here may fail while it works.
  const timespec timeout = AsTimespec(2 * kMaxStopUs);
  syscall(SYS_futex, &phase_, FUTEX_WAIT_PRIVATE, kStopping, &timeout);
  if (phase_ == kStopped) return problem_;
  kill(helper_, SIGKILL);
  return "the program's other threads did not stop in time";
}

const char* ThreadStopper::Stop() {
  process_ = getpid();
  own_thread_ = static_cast<pid_t>(syscall(SYS_gettid));
  if (&__libc_single_threaded != nullptr && __libc_single_threaded != 0) return nullptr;
  // This /proc may belong to another PID namespace.
  if (char buffer[96]; NameOf(process_, own_thread_, buffer).empty()) return kNotListed;
  bool has_others = false;
  if (ForEachNewThread([&](pid_t, std::string_view) { has_others = true; }) && !has_others) return nullptr;
  const size_t own_count = count_;
  const char* problem = StopWithHelper();
  // Yama lets a child trace its parent only with this. It is not set first, since the program may have set
  // it.
  if (problem == kNotAllowed && count_ == own_count && prctl(PR_SET_PTRACER, process_) == 0) {
    Resume();
    problem = StopWithHelper();
  }
  return problem;
}

void ThreadStopper::Resume() {
  if (helper_ <= 0) return;
  phase_ = kResuming;
  syscall(SYS_futex, &phase_, FUTEX_WAKE_PRIVATE, 1);
  syscall(SYS_wait4, std::exchange(helper_, 0), nullptr, __WALL, nullptr);
}

}  // namespace cudaledger::preload::holders

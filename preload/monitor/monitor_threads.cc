// Paces the samples, and keeps its threads from showing in the program.
#include "preload/monitor/monitor_threads.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "preload/base/thread.h"
#include "preload/core/wiring.h"
#include "preload/elf/fork_safety.h"

namespace cudaledger::preload {
namespace {

constexpr uint64_t kOwnThreads = 2;
// Each thread works for at most one part in this many of the time.
constexpr uint64_t kRestPerWork = 25;
// Figures that took longer than this and than a bucket to gather, as across a SIGSTOP, belong to no one time.
constexpr uint64_t kFreshUs = 250'000;
constexpr uint64_t kMaxPollPauseUs = 2'000'000;
constexpr uint64_t kPollTimeoutUs = 3'000'000;
constexpr uint64_t kMaxStartUs = 2'000'000;
constexpr int kMaxExitWaitMs = 250;

// The processor time that `work` takes. Some sandboxes count it only in steps of 10 ms.
template <class Work>
uint64_t CostOf(Work work) {
  const uint64_t wall = MonotonicUs();
  const uint64_t processor = ClockMicroseconds(CLOCK_THREAD_CPUTIME_ID);
  work();
  return std::min(ClockMicroseconds(CLOCK_THREAD_CPUTIME_ID) - processor, MonotonicUs() - wall);
}

// A seccomp filter's trap is fatal when it is blocked, so a program that handles traps must see ours too.
void BlockEverySignal(const sigset_t& program_mask) {
  sigset_t all;
  sigfillset(&all);
  struct sigaction action {};
  sigaction(SIGSYS, nullptr, &action);
  if (action.sa_handler != SIG_DFL && sigismember(&program_mask, SIGSYS) == 0 && prctl(PR_GET_SECCOMP) > 0)
    sigdelset(&all, SIGSYS);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

}  // namespace

void MonitorThreads::Signal::Set(uint32_t value) {
  value_ = value;
  syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, 1);
}

void MonitorThreads::Signal::WaitWhile(uint32_t value, uint64_t max_us) {
  const timespec timeout = AsTimespec(max_us);
  while (value_ == value) {
    const long result =
        syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, value, max_us == 0 ? nullptr : &timeout);
    if (result != 0 && errno == ETIMEDOUT) return;
  }
}

int MonitorThreads::Start(const sigset_t& program_mask) {
  program_mask_ = program_mask;
  BlockEverySignal(program_mask);
  // The polling thread comes first: until there is a sampler, it only waits.
  pthread_t polling_thread;
  const auto poller = [](void* self) -> void* {
    return static_cast<MonitorThreads*>(self)->PollUntilAlone(), nullptr;
  };
  const auto sample = [](void* self) -> void* {
    return static_cast<MonitorThreads*>(self)->SampleUntilAlone(), nullptr;
  };
  if (const int error = StartThread(polling_thread, poller, this)) return error;
  pthread_t sampler;
  if (const int error = StartThread(sampler, sample, this)) {
    abandoned_ = true;
    asked_.Set(1);
    pthread_join(polling_thread, nullptr);
    return error;
  }
  pthread_detach(polling_thread);
  started_.WaitWhile(0, kMaxStartUs);
  return 0;
}

void MonitorThreads::Stop() {
  if (!stopped_.exchange(true)) exit_gate_.Close(kMaxExitWaitMs);
}

void MonitorThreads::SampleUntilAlone() {
  sampling_thread_ = pthread_self();
  prctl(PR_SET_NAME, "cudaledger");
  host_.Open();
  sampler_.Take(Now(), host_.Read(), Sampler::kNone);
  started_.Set(1);
  uint64_t random = Now();
  uint64_t cost_us = 0;
  __atomic_store_n(&ledger_.holdings.requests().listening, 1, __ATOMIC_RELAXED);
  for (;;) {
    random = format::Mix(random, 1);
    const uint64_t pause_us = PauseAfter(Now(), random);
    // The rest that a costly sample earns is as uneven as the pause.
    const uint64_t rest_us = cost_us * kRestPerWork + random % (cost_us * kRestPerWork / 2 + 1);
    ListenFor(std::max(pause_us, rest_us));
    if (StopRecordingIfDue(ledger_)) {
      host_.files.CloseIfInProgramsTable();
      pthread_detach(pthread_self());
      abandoned_ = true;
      break;
    }
    if (host_.ProgramHasEnded(kOwnThreads)) break;
    if (!stopped_) cost_us = CostOf([&] { SampleOnce(); });
  }
  alone_ = true;
  asked_.Set(asked_.Get() + 1);
}

// The futex is in the ledger's file, so that another process can wake it.
void MonitorThreads::ListenFor(uint64_t pause_us) {
  uint32_t* const asked = &ledger_.holdings.requests().asked;
  const uint64_t end_us = Now() + pause_us;
  for (uint64_t left_us = pause_us; left_us != 0; left_us = end_us - std::min(end_us, Now())) {
    const uint32_t request = __atomic_load_n(asked, __ATOMIC_ACQUIRE);
    if (request != taken_request_ && !stopped_ && OnSearchRequest(ledger_, request)) taken_request_ = request;
    if (__atomic_load_n(&ledger_.holdings.requests().stop, __ATOMIC_RELAXED) != 0 && is_attached) return;
    const timespec timeout = AsTimespec(left_us);
    if (syscall(SYS_futex, asked, FUTEX_WAIT, request, &timeout) == 0 || errno == EAGAIN) continue;
    if (errno != ETIMEDOUT) Signal().WaitWhile(0, left_us);
    return;
  }
}

void MonitorThreads::SampleOnce() {
  const uint64_t bucket_us = format::TimeScale::At(Now()).bucket_us();
  const uint64_t fresh_us = std::max(bucket_us, kFreshUs);
  const uint64_t began_us = Now();
  Sampler::DeviceUpdate update = PollGpu(bucket_us);
  const HostReadings host = host_.Read();
  const uint64_t now_us = Now();
  host_headroom_ = host.Headroom();
  // On a busy device NVML waits for the driver, for hundreds of milliseconds, and then reads its values.
  if (update == Sampler::kFresh && answered_us_ - asked_us_ > kPollTimeoutUs) update = Sampler::kLost;
  if (update == Sampler::kFresh && now_us - answered_us_ > fresh_us) update = Sampler::kNone;
  if (now_us - began_us <= fresh_us && !stopped_) sampler_.Take(now_us, host, update);
}

// Waits a little for the answer, so that it is of the same moment as the sites. A late one is used next time.
Sampler::DeviceUpdate MonitorThreads::PollGpu(uint64_t bucket_us) {
  if (!awaited_) {
    if (Now() < asked_us_ + std::min(poll_cost_us_ * kRestPerWork, kMaxPollPauseUs)) return Sampler::kNone;
    sampler_.PreparePoll();
    asked_us_ = Now();
    awaited_ = true;
    const uint32_t before = asked_.Get();
    asked_.Set(before + 1);
    answered_.WaitWhile(before, std::min(bucket_us / 4, kFreshUs / 2));
  }
  awaited_ = answered_.Get() != asked_.Get();
  if (!awaited_) return Sampler::kFresh;
  return Now() - asked_us_ > kPollTimeoutUs ? Sampler::kLost : Sampler::kNone;
}

void MonitorThreads::PollUntilAlone() {
  prctl(PR_SET_NAME, "cudaledger-gpu");
  for (uint32_t seen = 0;; answered_.Set(seen)) {
    asked_.WaitWhile(seen, 0);
    seen = asked_.Get();
    if (abandoned_) return;
    if (alone_) break;
    // A child must not inherit NVML's locks.
    const ScopedBlockFork hold;
    exit_gate_.Pass([&] { poll_cost_us_ = CostOf([&] { poller_.Run(); }); });
    answered_us_ = Now();
  }
  // The last thread to end calls exit. It must be this one, which has the program's descriptors.
  pthread_join(sampling_thread_, nullptr);
  pthread_sigmask(SIG_SETMASK, &program_mask_, nullptr);
}

}  // namespace cudaledger::preload

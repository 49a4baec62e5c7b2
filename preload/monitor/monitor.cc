// Starts the history once in each process that uses CUDA, and stops it before the driver shuts down.
#include "preload/monitor/monitor.h"

#include <dlfcn.h>

#include <cstdlib>

#include "preload/base/environment.h"
#include "preload/core/ledger_access.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/real_loader.h"
#include "preload/monitor/monitor_threads.h"

namespace cudaledger::preload {
namespace {

constexpr int kMaxPollWaitMs = 5000;

struct State {
  explicit State(Ledger& own) : ledger(own), devices(own), threads(own, devices) {}

  Ledger& ledger;
  Devices devices;
  MonitorThreads threads;
  std::atomic<bool> gate_closed{false};
};

// After a fork that ran no handlers this is still the parent's, which its ledger shows.
std::atomic<State*> latest{nullptr};

State* Current() {
  State* state = latest;
  return state != nullptr && &state->ledger == CurrentLedger() ? state : nullptr;
}

// The poller may be in the driver at any time.
void KeepDriverLoaded() {
  if (LoaderIsStuck()) return;
  const DlerrorSaver keep;
  dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

// Gives the reason if it does not.
Text<128> StartSampling(State& state, const sigset_t& program_mask) {
  Text<128> reason;
  if (NumberSetting(Setting::kNoHistory) != 0)
    return reason.Format("%s is set", Info(Setting::kNoHistory).variable);
  // Only there can the threads see that all the program's have ended.
  if (access("/proc/self/task", F_OK) != 0) return reason.Append("/proc is not mounted");
  KeepDriverLoaded();
  std::atexit(StopHistory);
  if (const int error = state.threads.Start(program_mask))
    reason.Format("no thread could be started to take samples (%s)", strerror(error));
  return reason;
}

// A thread that comes while another is starting it goes on without.
void Start(Ledger& ledger) {
  if (ledger.history_begun.exchange(true)) return;
  sigset_t program_mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &program_mask);
  const ScopedBlockSignals blocked;
  void* pages = MapPrivate(sizeof(State));
  if (pages == nullptr) {
    ledger.strings.AddMetadata(format::kMetadataNoHistory, "there was no memory for one");
    return;
  }
  auto* state = new (pages) State(ledger);
  latest = state;
  LoadNvml();
  state->devices.DescribeSystem();
  if (const Text<128> reason = StartSampling(*state, program_mask); !reason.empty())
    ledger.strings.AddMetadata(format::kMetadataNoHistory, reason.view());
}

}  // namespace

void BeforeUsingDevice(int device) {
  Ledger* ledger = OwnLedger();
  if (ledger == nullptr || InsideLedger()) return;
  const ErrnoSaver keep;
  Start(*ledger);
  Devices* devices = KnownDevices();
  if (const Device* known = devices != nullptr ? devices->Find(device) : nullptr; known && known->described)
    return;
  const ScopedBlockSignals blocked;
  LoadNvml();
  if (devices != nullptr) devices->Describe(device);
}

void AfterFirstCreate(Ledger& ledger) {
  if (ledger.has_created.exchange(true)) return;
  const ErrnoSaver keep;
  Start(ledger);
  // Exit handlers run in reverse, so this one precedes any that came with the first context.
  std::atexit(StopHistory);
}

Devices* KnownDevices() {
  State* state = Current();
  return state == nullptr ? nullptr : &state->devices;
}

bool MayBeGrowing() {
  const State* state = Current();
  return state != nullptr && state->threads.MayBeGrowing();
}

uint64_t HostHeadroom() {
  const State* state = Current();
  return state == nullptr ? UINT64_MAX : state->threads.host_headroom();
}

void StopHistory() {
  if (State* state = Current(); state != nullptr && OwnLedger() != nullptr) state->threads.Stop();
}

void StopQueryingDriver() {
  if (State* state = Current(); state != nullptr && !state->gate_closed.exchange(true))
    state->devices.gate.Close(0);
}

void ForgetHistoryInChild() {
  const ErrnoSaver keep;
  if (State* state = latest.exchange(nullptr)) state->threads.AfterForkInChild();
}

ScopedPausePolling::ScopedPausePolling() {
  if (devices_ != nullptr) devices_->gate.Close(kMaxPollWaitMs);
}

ScopedPausePolling::~ScopedPausePolling() {
  if (devices_ != nullptr) devices_->gate.Open();
}

}  // namespace cudaledger::preload

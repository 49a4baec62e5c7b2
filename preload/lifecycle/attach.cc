// Begins and ends a recording in a process that has loaded the preload after its start.
#include <sys/prctl.h>

#include "config/attach_request.h"
#include "preload/base/clock.h"
#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/core/ledger_access.h"
#include "preload/core/wiring.h"
#include "preload/cuda/driver.h"
#include "preload/holders/triggers.h"
#include "preload/lifecycle/lifecycle.h"
#include "preload/monitor/monitor.h"
#include "preload/sources/interpose/takeover/takeover.h"
#include "preload/sources/pools/cupy.h"
#include "preload/sources/pools/xla.h"

namespace cudaledger::preload {
namespace {

constexpr int kMaxWaitForSamplerMs = 5000;

std::atomic<bool> is_attaching{false};
std::atomic<uint64_t> max_duration_us{0};
CUcontext primary_contexts[kMaxDevices];  // Until the ledger has them.

bool HasPrimaryContext(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  return Driver::Get().query_cuDevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS &&
         active != 0;
}

void FindPrimaryContexts() {
  const Driver& driver = Driver::Get();
  for (CUdevice device = 0; device < kMaxDevices; ++device) {
    if (HasPrimaryContext(device) &&
        driver.query_cuDevicePrimaryCtxRetain(&primary_contexts[device], device) == CUDA_SUCCESS)
      driver.query_cuDevicePrimaryCtxRelease(device);
  }
}

void AdoptDevices() {
  const Scratch<NvmlProcesses> processes;
  for (CUdevice device = 0; device < kMaxDevices && KnownDevices() != nullptr; ++device) {
    const bool is_listed = processes && NvmlDevice(device).List(NvmlDevice::kCompute, *processes) &&
                           processes->UseOf(static_cast<uint32_t>(getpid()));
    if (is_listed) KnownDevices()->Find(device)->listing = Device::kUnderOwnId;
    if (is_listed || HasPrimaryContext(device)) BeforeUsingDevice(device);
  }
}

// Returns why not, or null.
const char* BeginRecording(const char* const* variables, AttachRequest& request) {
  if (CurrentLedger() != nullptr) return "it is already being tracked";
  ForgetStandardError();
  RememberEnvironment(variables);
  max_duration_us = request.max_duration_us;
  Driver::ExpectCaptures();
  // Until every release leads to a hook, a handle that was recorded could seem to leak.
  ProcessState* state = MakeProcessState();
  if (state == nullptr) return "it has no memory to spare";
  __atomic_store_n(&state->tried, true, __ATOMIC_RELEASE);
  TakeOverCalls(xla::TakeOverPlugin);
  FindPrimaryContexts();
  AllowNewLedger();

  Ledger* ledger = nullptr;
  if (const LedgerAccess access(LedgerAccess::kOpen); access) ledger = &access.ledger();
  const Scratch<Path> path;
  if (ledger == nullptr || !path || !ledger->file.Locate(*path)) {
    DropCurrentLedger();
    return "it could not create a ledger; name a folder that it may write to with -o";
  }
  std::snprintf(request.answer, sizeof request.answer, "%.1000s", path->c_str());
  OnFirstCreate(*ledger);
  AdoptDevices();
  // The command may ask for a stop at once, and one of the program's threads may still be starting the
  // sampler.
  const std::atomic_ref listening(ledger->holdings.requests().listening);
  for (int pauses = 0; pauses < kMaxWaitForSamplerMs && listening == 0; ++pauses) SleepMicroseconds(1000);
  return nullptr;
}

void Answer(const char* const* variables, AttachRequest& request) {
  const bool is_alone = !is_attaching.exchange(true);
  const char* problem = is_alone ? BeginRecording(variables, request) : "another command is attaching to it";
  if (is_alone) is_attaching = false;
  if (problem != nullptr) std::snprintf(request.answer, sizeof request.answer, "%s", problem);
  std::atomic_ref(request.state) = problem != nullptr ? AttachRequest::kRefused : AttachRequest::kRecording;
  if (problem == nullptr) cupy::TakeOverPool();
}

}  // namespace

// Any other context is adopted when a thread first makes something in it.
void AdoptPrimaryContexts(Ledger& ledger) {
  for (int16_t device = 0; device < kMaxDevices; ++device) {
    const auto context = reinterpret_cast<uintptr_t>(std::exchange(primary_contexts[device], nullptr));
    if (context == 0) continue;
    const ContextRef adopted = ledger.contexts.OpenOnce({0, {}, context, 0, 0, 0, {}, device, true, {}, {}});
    ledger.contexts.MarkUsed(adopted.id, format::ContextUse::kDeviceMemory);
  }
}

bool StopRecordingIfDue(Ledger& ledger) {
  if (!is_attached || &ledger != CurrentLedger()) return false;
  const bool is_overdue = max_duration_us != 0 && ledger.Now() > max_duration_us;
  if (!is_overdue && __atomic_load_n(&ledger.holdings.requests().stop, __ATOMIC_RELAXED) == 0) return false;
  holders::WaitForSearch();
  StopHistory();
  MarkEnding(format::ExitKind::kStoppedRecording, 0);
  DropCurrentLedger();
  return true;
}

// On a thread that the injected code has started, with every signal blocked.
extern "C" CUDALEDGER_EXPORT void cudaledger_attach(AttachRequest* request) {
  pthread_detach(pthread_self());
  prctl(PR_SET_NAME, "cudaledger-join");
  const char* variables[std::size(kSettings) + 1] = {};
  const char* next = request->variables;
  for (size_t count = 0; *next != '\0' && count < std::size(kSettings); next += std::strlen(next) + 1)
    variables[count++] = next;
  Answer(variables, *request);
}

// For the Python module, which loads the preload into its own process. Returns 1 if that is being recorded;
// otherwise `problem` says why not.
extern "C" CUDALEDGER_EXPORT int cudaledger_attach_self(char* problem, size_t size) {
  if (!is_attached || CurrentLedger() != nullptr) return 1;
  AttachRequest request{};
  Answer(environ, request);
  std::snprintf(problem, size, "%s", request.answer);
  return request.state == AttachRequest::kRecording ? 1 : 0;
}

}  // namespace cudaledger::preload

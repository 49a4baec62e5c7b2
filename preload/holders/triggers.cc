// Lets one search run at a time, on a thread that may take the GIL.
#include "preload/holders/triggers.h"

#include <sys/prctl.h>

#include "preload/base/thread.h"
#include "preload/core/call_scope.h"
#include "preload/holders/heap/heap_record.h"
#include "preload/holders/isolation.h"
#include "preload/holders/search.h"
#include "preload/monitor/monitor.h"

namespace cudaledger::preload::holders {
namespace {

using Trigger = format::Search::Trigger;

constexpr long kPollMicroseconds = 200;
constexpr uint64_t kMaxSearchUs = uint64_t{kMaxSearchSeconds + 5} * 1'000'000;
// The thread that ran out may hold a lock for which the thread with the GIL is waiting.
constexpr uint64_t kMaxWaitForCopyUs = 1'000'000;
// Many programs abort as soon as they hear of the failure, and the answer would be lost with them.
constexpr uint64_t kMaxWaitAfterFailureUs = 5'000'000;
constexpr uint64_t kMinFailureIntervalUs = 100'000;
constexpr uint64_t kMinPile = 3;

enum class Phase : uint8_t { kIdle, kBeforeCopy, kAfterCopy };
enum class Python : uint8_t { kUnwatched, kPreparing, kRunning, kEnding };

std::atomic<Phase> phase{Phase::kIdle};
// The GIL may be asked for only while this is kRunning. It then cannot end without BeforePythonEnds.
std::atomic<Python> python_state{Python::kUnwatched};
PythonApi python_api;
std::atomic<bool> has_searched_at_exit{false};
std::atomic<uint64_t> next_failure_us{0};

// What the thread of the search under way is to do.
struct {
  Ledger* ledger;
  Search* search;
  Trigger trigger;
  uint32_t request;
} job;

bool WaitUntil(uint64_t max_us, auto done) {
  const uint64_t end_us = MonotonicUs() + max_us;
  while (!done() && MonotonicUs() < end_us) SleepMicroseconds(kPollMicroseconds);
  return done();
}

bool Claim(Ledger& ledger, Trigger trigger, uint32_t request = 0) {
  if (Phase idle = Phase::kIdle; !phase.compare_exchange_strong(idle, Phase::kBeforeCopy)) return false;
  job = {&ledger, NewPrivate<Search>(), trigger, request};
  if (job.search == nullptr) phase = Phase::kIdle;
  return job.search != nullptr;
}

void Begin(bool has_gil, std::optional<OwnPosition> position) {
  SearchPlan plan{job.trigger, has_gil ? &python_api : nullptr, nullptr, position};
  if (!has_gil && python_state == Python::kUnwatched && python_api.interpreter &&
      python_api.interpreter.layout == nullptr)
    plan.python_problem = "the objects of this version or build of Python cannot be read";
  job.search->Begin(*job.ledger, plan);
  phase = Phase::kAfterCopy;
}

void* Finish(void*) {
  job.search->Finish();
  munmap(job.search, sizeof *job.search);
  if (job.trigger == Trigger::kRequest)
    __atomic_store_n(&job.ledger->holdings.requests().answered, job.request, __ATOMIC_RELEASE);
  phase = Phase::kIdle;
  return nullptr;
}

void* TakeGilAndSearch(void*) {
  const bool has_gil = python_state == Python::kRunning && python_api.interpreter.is_finalising() == 0;
  const int gil = has_gil ? python_api.PyGILState_Ensure() : 0;
  const ScopedBlockSignals blocked;
  prctl(PR_SET_NAME, "cudaledger-find");
  Begin(has_gil, std::nullopt);
  if (has_gil) python_api.PyGILState_Release(gil);
  return Finish(nullptr);
}

// The caller holds a ScopedBlockSignals.
bool RunOnOwnThread(void* (*run)(void*)) {
  pthread_t thread;
  return StartThread(thread, run, nullptr) == 0 && pthread_detach(thread) == 0;
}

bool SearchOnOwnThread() {
  if (RunOnOwnThread(TakeGilAndSearch)) return true;
  munmap(job.search, sizeof *job.search);
  phase = Phase::kIdle;
  return false;
}

// The program goes on as soon as the copy is taken.
void SearchFromHere(bool has_gil, const OwnPosition& position) {
  Begin(has_gil, position);
  if (!RunOnOwnThread(Finish)) Finish(nullptr);
}

// After a KeyboardInterrupt, Python ends by a signal, and no exit handler of the C library runs.
bool WasInterrupted() {
  return python_api.PyErr_GivenExceptionMatches(python_api.PySys_GetObject("last_type"),
                                                *python_api.interrupt_class) != 0;
}

// In the history, the wait would look like a program that has gone quiet.
void EndAsExitWould() {
  StopHistory();
  WaitForSearch();
}

// Another search may be waiting for the GIL.
[[gnu::noinline]] void SearchBeforePythonEnds(const OwnPosition& position) {
  python_state = Python::kEnding;
  Ledger* ledger = OwnLedger();
  const ScopedBlockSignals blocked;
  if (ledger != nullptr && phase != Phase::kIdle) {
    void* thread = python_api.PyEval_SaveThread();
    WaitForSearch();
    python_api.PyEval_RestoreThread(thread);
  }
  if (ledger != nullptr && (SearchesNativeMemory() || MayBeGrowing()) && Claim(*ledger, Trigger::kExit)) {
    has_searched_at_exit = true;
    SearchFromHere(true, position);
    if (WasInterrupted() && python_api.Py_AtExit(EndAsExitWould) != 0) EndAsExitWould();
  }
  // An embedding program may start Python again.
  python_state = Python::kUnwatched;
}

PyObject* BeforePythonEnds(PyObject*, PyObject*) {
  SearchBeforePythonEnds(CUDALEDGER_OWN_POSITION());
  return python_api.PyBool_FromLong(0);
}

// Python calls this on its main thread, at the latest just before it runs its exit handlers.
int RegisterExitHandler(void*) {
  constexpr int kNoArguments = 4;  // METH_NOARGS.
  static PyMethodDef definition{"cudaledger_find_holders", BeforePythonEnds, kNoArguments, nullptr};
  const PythonApi& api = python_api;
  PyObject* module = api.PyImport_ImportModuleLevel("atexit", nullptr, nullptr, nullptr, 0);
  PyObject* function = module == nullptr ? nullptr : api.PyCFunction_NewEx(&definition, nullptr, nullptr);
  PyObject* result =
      function == nullptr ? nullptr : api.PyObject_CallMethod(module, "register", "O", function);
  for (PyObject* object : {module, function, result}) api.Py_DecRef(object);
  if (result != nullptr) return 0;
  python_state = Python::kEnding;
  // A KeyboardInterrupt that came meanwhile is the program's.
  if (api.PyErr_ExceptionMatches(*api.exception_class) == 0) return -1;
  api.PyErr_Clear();
  return 0;
}

// Whether one site has most of the memory of its kind, in several pieces. That may have been too quick to
// sample.
bool HasPile(const Sites& sites) {
  uint64_t totals[kKindCount] = {};
  uint64_t largest[kKindCount] = {};
  for (format::SiteId site{1}, end = sites.end(); site < end; ++site) {
    const auto kind = static_cast<size_t>(sites.KindOf(site));
    totals[kind] += sites.LiveBytes(site);
    if (sites.LiveCount(site) >= kMinPile) largest[kind] = std::max(largest[kind], sites.LiveBytes(site));
  }
  for (size_t kind = 0; kind < kKindCount; ++kind) {
    if (kKinds[kind].Is(kOnDevice | kBorrowed) && 2 * largest[kind] > totals[kind]) return true;
  }
  return false;
}

}  // namespace

void WatchPython() {
  if (Python before = Python::kUnwatched;
      OwnLedger() == nullptr || !python_state.compare_exchange_strong(before, Python::kPreparing))
    return;
  const ErrnoSaver keep;
  const bool runs =
      python_api.Find() && python_api.Py_IsInitialized() != 0 && python_api.interpreter.is_finalising() == 0;
  python_state = runs ? Python::kRunning : Python::kUnwatched;
  if (runs && python_api.Py_AddPendingCall(RegisterExitHandler, nullptr) != 0)
    python_state = Python::kUnwatched;
}

void BeforeExit(const OwnPosition& position) {
  Ledger* ledger = SearchesNativeMemory() && !InsideLedger() ? OwnLedger() : nullptr;
  if (ledger == nullptr || has_searched_at_exit.exchange(true)) return;
  const ScopedBlockSignals blocked;
  WaitForSearch();
  if (!Claim(*ledger, Trigger::kExit)) return;
  Begin(false, position);
  Finish(nullptr);
}

// A program that survives its failures is searched again only when it has run for twice as long.
void AfterOutOfMemory(const OwnPosition& position) {
  Ledger* ledger = InsideLedger() ? nullptr : OwnLedger();
  const bool has_python = python_state == Python::kRunning;
  if (ledger == nullptr || (!has_python && !SearchesNativeMemory()) || ledger->Now() < next_failure_us)
    return;
  const ScopedBlockSignals blocked;
  next_failure_us = ledger->Now() + kMinFailureIntervalUs;
  if (!(MayBeGrowing() || HasPile(ledger->sites)) || !Claim(*ledger, Trigger::kOutOfMemory)) return;
  next_failure_us = 2 * next_failure_us;
  if (!has_python || python::HoldsInterpreterLock()) {
    SearchFromHere(has_python, position);
  } else if (SearchOnOwnThread()) {
    WaitUntil(kMaxWaitForCopyUs, [] { return phase != Phase::kBeforeCopy; });
  }
  WaitUntil(kMaxWaitAfterFailureUs, [] { return phase != Phase::kAfterCopy; });
}

bool BeginRequestedSearch(Ledger& ledger, uint32_t request) {
  const ScopedBlockSignals blocked;
  return !has_searched_at_exit && Claim(ledger, Trigger::kRequest, request) && SearchOnOwnThread();
}

// One that has not taken its copy by now is waiting for a GIL that it will not get.
void WaitForSearch() {
  if (OwnLedger() == nullptr) return;
  WaitUntil(kMaxWaitForCopyUs, [] { return phase != Phase::kBeforeCopy; });
  WaitUntil(kMaxSearchUs, [] { return phase != Phase::kAfterCopy; });
}

void AfterUnload() { heap_record.AfterUnload(); }

void AfterForkInChild() {
  phase = Phase::kIdle;
  has_searched_at_exit = false;
  next_failure_us = 0;
  heap_record.AfterForkInChild();
}

}  // namespace cudaledger::preload::holders

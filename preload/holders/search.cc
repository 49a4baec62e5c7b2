// The copy is made by a bare system call, because fork would run the program's handlers.
#include "preload/holders/search.h"

#include <sys/utsname.h>
#include <sys/wait.h>

#include "preload/base/environment.h"
#include "preload/cuda/driver.h"
#include "preload/holders/heap/heap_record.h"
#include "preload/holders/isolation.h"
#include "preload/holders/native/native_search.h"
#include "preload/holders/publish.h"
#include "preload/holders/python/python_search.h"
#include "preload/monitor/monitor.h"

namespace cudaledger::preload::holders {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{4} << 30;
// The program needs room too, since each page that it writes to meanwhile is copied.
constexpr uint64_t kShareOfHeadroom = 3;
constexpr uint64_t kMinBytes = 16 << 20;
constexpr long kCopyPollMicroseconds = 1000;

std::optional<uint64_t> CurrentContext() {
  CUcontext context = nullptr;
  if (Driver::Get().query_cuCtxGetCurrent(&context) != CUDA_SUCCESS) return std::nullopt;
  return reinterpret_cast<uintptr_t>(context);
}

// Before Linux 5.12, a write after a fork could move a page that a device still uses.
bool ForkKeepsPinnedPages() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const uint64_t major = std::strtoull(system.release, &rest, 10);
  return major > 5 || (major == 5 && std::strtoull(rest + 1, nullptr, 10) >= 12);
}

// With no signal at its end, the program's wait calls do not see it. Emulators refuse that.
pid_t Fork() {
  const long child = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
  return static_cast<pid_t>(child < 0 && errno == EINVAL ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : child);
}

}  // namespace

bool SearchesNativeMemory() { return NumberSetting(Setting::kHolders) != 0; }

void Search::NoteProblem(std::string_view problem) {
  const format::StringId text = ledger_->strings.Intern(problem);
  if ((record_.parts & format::Search::kNative) != 0) record_.native_problem = text;
  if ((record_.parts & format::Search::kPython) != 0) record_.python_problem = text;
}

void Search::Begin(Ledger& ledger, const SearchPlan& plan) {
  ledger_ = &ledger;
  start_us_ = MonotonicUs();
  record_.trigger = plan.trigger;
  record_.time_us = ledger.Now();
  record_.parts = (plan.python != nullptr || plan.python_problem != nullptr ? format::Search::kPython : 0) |
                  (SearchesNativeMemory() ? format::Search::kNative : 0);
  const bool may_ask_driver = SearchesNativeMemory() && plan.trigger == format::Search::kExit;
  const bool listed = CollectTargets(ledger, may_ask_driver ? CurrentContext() : std::nullopt, targets_);
  if (const char* problem = !listed                            ? "there was no memory for a search"
                            : targets_.empty() && !is_attached ? nullptr
                                                               : TakeCopy(plan))
    NoteProblem(problem);
  record_.pause_us = MonotonicUs() - start_us_;
}

// A pipe gives an error where a plain read would give a signal.
void Search::CopyBuffers(int from_pipe, int to_pipe) {
  std::span<char> room = buffer_copies_;
  for (const Kind kind : {Kind::kManagedMemory, Kind::kPinnedMemory}) {
    for (Target& target : targets_) {
      const size_t padded = (target.bytes + 7) / 8 * 8;
      if (target.kind != kind || padded > room.size()) continue;
      size_t done = 0;
      while (done < target.bytes) {
        const long part = syscall(SYS_write, to_pipe, target.value + done, target.bytes - done);
        if (part <= 0 || syscall(SYS_read, from_pipe, &room[done], part) != part) break;
        done += static_cast<size_t>(part);
      }
      if (done == target.bytes) target.contents = room.first(padded);
      room = room.subspan(padded);
    }
  }
}

const char* Search::TakeCopy(const SearchPlan& plan) {
  const uint64_t max_bytes = std::min(kMaxBytes, HostHeadroom() / kShareOfHeadroom);
  if (max_bytes < kMinBytes) return "the host has too little free memory for a search";
  if (plan.trigger != format::Search::kExit && !ForkKeepsPinnedPages() &&
      std::ranges::count(targets_, Kind::kRegisteredMemory, &Target::kind) != 0)
    return "a process with registered host memory cannot safely be copied before Linux 5.12";
  void* shared =
      mmap(nullptr, ResultsSize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shared == MAP_FAILED) return "there was no memory for a search";
  results_ = static_cast<Results*>(shared);
  if (plan.python_problem != nullptr) results_->NoteProblem(Results::kPython, plan.python_problem);
  if (SearchesNativeMemory() && heap_record.problem() != nullptr)
    results_->NoteProblem(Results::kNative, heap_record.problem());

  if (!heap_record.has_begun()) {
    if (plan.python == nullptr) return nullptr;
    if ((copy_ = Fork()) == 0) RunInCopy(plan, max_bytes);
  } else {
    space_.FindThreadData();
    if (plan.position) stopper_.AddOwnThread(*plan.position);
    int ends[2] = {-1, -1};
    syscall(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK);
    const UniqueFd from_pipe(ends[0]);
    const UniqueFd to_pipe(ends[1]);
    const HeapRecord::Pause pause(heap_record);
    if (const char* problem = pause ? stopper_.Stop() : "a thread stayed inside realloc")
      results_->NoteProblem(Results::kNative, problem);
    CopyBuffers(from_pipe.get(), to_pipe.get());
    if ((copy_ = Fork()) == 0) RunInCopy(plan, max_bytes);
    stopper_.Resume();
  }
  return copy_ < 0 ? "the process could not be copied, for lack of memory or because of a limit on processes"
                   : nullptr;
}

// Native memory comes first, since the interpreter's work changes the heap.
void Search::RunInCopy(const SearchPlan& plan, uint64_t max_bytes) {
  Results& results = *results_;
  results.running = heap_record.has_begun() ? Results::kNative : Results::kPython;
  if (!Isolate(space_, results, max_bytes)) {
    results.NoteProblem(results.running, "/proc is not mounted");
    EndCopy();
  }
  ShutOutDriver(space_);
  if (plan.python != nullptr) PreparePython(*plan.python, heap_record.has_begun());
  if (heap_record.has_begun())
    SearchNativeMemory(targets_, space_, stopper_.threads(), static_cast<bool>(python::Interpreter::Find()),
                       results);
  results.finished[Results::kNative] = true;
  results.running = Results::kPython;
  if (plan.python != nullptr) SearchPythonObjects(*plan.python, targets_, results);
  results.finished[Results::kPython] = true;
  EndCopy();
}

// The copy keeps to its own time limit, unless it is stopped.
void Search::WaitForCopy() const {
  const uint64_t deadline_us = MonotonicUs() + uint64_t{kMaxSearchSeconds + 2} * 1'000'000;
  while (syscall(SYS_wait4, copy_, nullptr, __WALL | WNOHANG, nullptr) == 0) {
    if (MonotonicUs() > deadline_us) kill(copy_, SIGKILL);
    SleepMicroseconds(kCopyPollMicroseconds);
  }
  for (const Results::Part part : {Results::kNative, Results::kPython}) {
    if (!results_->finished[part])
      results_->NoteProblem(part, "the search was ended before it had an answer");
  }
}

void Search::Finish() {
  if (copy_ > 0) WaitForCopy();
  if (results_ != nullptr && copy_ >= 0) {
    const auto problem = [&](Results::Part part, format::Search::Parts tried) {
      return ledger_->strings.Intern((record_.parts & tried) != 0 ? results_->problems[part].view() : "");
    };
    record_.worth_repeating = results_->worth_repeating;
    record_.native_problem = problem(Results::kNative, format::Search::kNative);
    record_.python_problem = problem(Results::kPython, format::Search::kPython);
    if (!PublishHoldings(*ledger_, record_, targets_, *results_))
      NoteProblem("the ledger had no room for all of the answer");
  }
  record_.duration_us = MonotonicUs() - start_us_;
  ledger_->holdings.Commit(record_);
  if (results_ != nullptr) munmap(results_, ResultsSize());
  targets_.Free();
}

}  // namespace cudaledger::preload::holders

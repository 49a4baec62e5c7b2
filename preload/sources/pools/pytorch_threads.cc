// Links the work of a backward pass to the thread that waits for it.
//
// backward() saves its thread's settings in an at::ThreadLocalState on the heap. For each operation, an
// autograd thread saves its own settings in another, on its stack, takes on the first, and finally restores
// its own. Only the addresses of those objects are used here, never their contents.
#include "preload/core/pool_events.h"
#include "preload/core/recorder.h"
#include "preload/elf/next_definition.h"

#define CUDALEDGER_SAVE_STATE "_ZN2at16ThreadLocalStateC1Ev"
#define CUDALEDGER_SET_STATE "_ZN2at16ThreadLocalState19setThreadLocalStateERKS0_"

namespace cudaledger::preload::pytorch_threads {
namespace {

constexpr Api kApi{"backward"};
constexpr uintptr_t kMaxFrameBytes = 64 << 10;

// By the hash of a state's address: the upper half of that hash, and the stack that saved it.
std::atomic<uint64_t> savers[256];

// What a thread was doing when it saved a state on its own stack. Backward passes may nest.
struct Interrupted {
  const void* state;
  const Ledger* ledger;
  format::StackId waiting_stack;
};
constexpr size_t kMaxNested = 4;
CUDALEDGER_THREAD_LOCAL Interrupted interrupted[kMaxNested] = {};
CUDALEDGER_THREAD_LOCAL size_t depth = 0;
CUDALEDGER_THREAD_LOCAL uint64_t last_saved = 1;
CUDALEDGER_THREAD_LOCAL RecentDefinitions real_save{};
CUDALEDGER_THREAD_LOCAL RecentDefinitions real_set{};

bool IsWatched() { return CurrentLedger() != nullptr && ShouldWatch(Kind::kPyTorchBlock); }

bool IsOnStack(const void* state, const Caller& caller) {
  return reinterpret_cast<uintptr_t>(state) - caller.stack_pointer < kMaxFrameBytes;
}

// A stack's number holds for one ledger.
uint64_t HashOf(const void* state) {
  return format::Mix(reinterpret_cast<uintptr_t>(CurrentLedger()), reinterpret_cast<uintptr_t>(state));
}
std::atomic<uint64_t>& SaverOf(const void* state) { return savers[HashOf(state) >> 56]; }

void AfterSaving(const Call& call, const void* state) {
  if (IsOnStack(state, call.caller)) {
    // The stack grows downwards, so any entry that is not above this one has ended.
    while (depth != 0 && interrupted[depth - 1].state <= state) --depth;
    if (depth < kMaxNested) interrupted[depth++] = {state, thread_link.ledger, nesting.waiting_stack};
  } else if (Recorder recorder(call, Recorder::kIfOpen); recorder) {
    SaverOf(state) = last_saved = HashOf(state) >> 32 << 32 | recorder.StackWithWaiter();
  }
}

void BeforeSetting(const Caller& caller, const void* state) {
  if (IsOnStack(state, caller)) {
    while (depth != 0 && interrupted[depth - 1].state < state) --depth;
    if (depth == 0 || interrupted[depth - 1].state != state) return;
    const Interrupted& earlier = interrupted[--depth];
    nesting.waiting_stack = earlier.ledger == CurrentLedger() ? earlier.waiting_stack : format::StackId{};
  } else if (const uint64_t saver = SaverOf(state); saver != last_saved) {
    // A thread that runs part of its own backward pass already has that stack.
    nesting.waiting_stack =
        format::StackId{saver >> 32 == HashOf(state) >> 32 ? static_cast<uint32_t>(saver) : 0};
  }
}

}  // namespace

CUDALEDGER_EXPORT void SaveState(void*) __asm__(CUDALEDGER_SAVE_STATE);
CUDALEDGER_EXPORT void SetState(const void*) __asm__(CUDALEDGER_SET_STATE);

// The constructor.
void SaveState(void* state) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  if (void* real = real_save.Find(CUDALEDGER_SAVE_STATE, call.caller.return_address))
    reinterpret_cast<decltype(&SaveState)>(real)(state);
  if (IsWatched()) AfterSaving(call, state);
}

void SetState(const void* state) {
  const Caller caller = CUDALEDGER_CALLER();
  if (IsWatched()) BeforeSetting(caller, state);
  if (void* real = real_set.Find(CUDALEDGER_SET_STATE, caller.return_address))
    reinterpret_cast<decltype(&SetState)>(real)(state);
}

}  // namespace cudaledger::preload::pytorch_threads

// The gate between the preload's slow paths and fork, and the test for a stuck loader.
#include "preload/elf/fork_safety.h"

#include <link.h>
#include <sys/stat.h>

#include <atomic>

#include "preload/base/lock.h"

// Since glibc 2.32.
extern "C" __attribute__((weak)) char __libc_single_threaded;

namespace cudaledger::preload {
namespace {

// Every wait is bounded, since the program's own fork handlers may take locks in any order.
constexpr long kPauseMicroseconds = 100;
constexpr int kMaxPauses = 3000;

enum class Loader : char { kFree, kUntested, kTesting, kStuck };

std::atomic<int> holders{0};
std::atomic<int> forks{0};
std::atomic<Loader> loader{Loader::kFree};
CUDALEDGER_THREAD_LOCAL int depth = 0;
CUDALEDGER_THREAD_LOCAL bool had_threads = false;

template <class Condition>
void WaitUntil(Condition done) {
  const ErrnoSaver keep;
  for (int pauses = 0; pauses < kMaxPauses && !done(); ++pauses) SleepMicroseconds(kPauseMicroseconds);
}

void* TryLoader(void*) {
  dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 1; }, nullptr);
  loader = Loader::kFree;
  return nullptr;
}

}  // namespace

ScopedBlockFork::ScopedBlockFork() {
  if (depth++ != 0) return;
  ++holders;
  if (forks == 0) return;
  --holders;
  WaitUntil([] { return forks == 0; });
  ++holders;
}

ScopedBlockFork::~ScopedBlockFork() {
  if (--depth == 0) --holders;
}

void ScopedBlockFork::BeforeFork() {
  had_threads = &__libc_single_threaded == nullptr || __libc_single_threaded == 0;
  ++forks;
  const int own = depth++ != 0 ? 1 : 0;
  WaitUntil([own] { return holders <= own; });
}

void ScopedBlockFork::AfterForkInParent() {
  --depth;
  --forks;
}

void ScopedBlockFork::AfterForkInChild() {
  holders = --depth != 0 ? 1 : 0;
  forks = 0;
  if (had_threads) loader = Loader::kUntested;
}

// The lock cannot be tried, so a thread is sent ahead, and left behind if it does not come back.
bool LoaderIsStuck() {
  if (loader == Loader::kFree) return false;
  if (Loader expected = Loader::kUntested; loader.compare_exchange_strong(expected, Loader::kTesting)) {
    const ScopedBlockSignals blocked;
    pthread_t scout;
    if (pthread_create(&scout, nullptr, TryLoader, nullptr) != 0) {
      loader = Loader::kFree;
      return false;
    }
    WaitUntil([] { return loader == Loader::kFree; });
    expected = Loader::kTesting;
    if (loader.compare_exchange_strong(expected, Loader::kStuck)) {
      pthread_detach(scout);
    } else {
      pthread_join(scout, nullptr);
    }
  }
  WaitUntil([] { return loader != Loader::kTesting; });
  return loader != Loader::kFree;
}

void MarkLoaderStuck() {
  loader = Loader::kStuck;
  forks = 0;
}

bool LoaderMayBeStuck() { return loader != Loader::kFree; }

bool ObjectListIsStill() {
  constexpr nlink_t kLinksWithOneThread = 3;
  struct stat threads;
  return (loader == Loader::kUntested && stat("/proc/self/task", &threads) == 0 &&
          threads.st_nlink == kLinksWithOneThread) ||
         LoaderIsStuck();
}

}  // namespace cudaledger::preload

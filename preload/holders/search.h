// One search for holders. It runs in a copy of the process, so that nothing that it does can touch the
// program.
#pragma once

#include "preload/holders/data/results.h"
#include "preload/holders/data/targets.h"
#include "preload/holders/native/address_space.h"
#include "preload/holders/native/threads.h"
#include "preload/holders/python/c_api.h"

namespace cudaledger::preload::holders {

struct SearchPlan {
  format::Search::Trigger trigger;
  const PythonApi* python = nullptr;  // If its objects are to be searched. The caller of Begin has the GIL.
  const char* python_problem = nullptr;      // Why they are not, although there is an interpreter.
  std::optional<OwnPosition> position = {};  // Unless the caller of Begin is one of our own threads.
};

// Whether --holders was given.
bool SearchesNativeMemory();

// Must be made with NewPrivate. The caller of each function holds a ScopedBlockSignals.
class Search {
 public:
  // Takes the copy, for which the program is held up.
  void Begin(Ledger& ledger, const SearchPlan& plan);
  // On any thread: waits for the copy, and writes what it found to the ledger.
  void Finish();

 private:
  const char* TakeCopy(const SearchPlan& plan);
  void CopyBuffers(int from_pipe, int to_pipe);
  [[noreturn]] void RunInCopy(const SearchPlan& plan, uint64_t max_bytes);
  void WaitForCopy() const;
  void NoteProblem(std::string_view problem);
  size_t ResultsSize() const { return sizeof(Results) + targets_.size() * sizeof(Answer); }

  Ledger* ledger_;
  format::Search record_;
  uint64_t start_us_;
  pid_t copy_;
  PrivateVector<Target> targets_;
  Results* results_;
  ThreadStopper stopper_;
  AddressSpace space_;
  // Reading managed memory moves it to the host, and all of this is copied while the program waits.
  alignas(16) char buffer_copies_[16 << 20];
};

}  // namespace cudaledger::preload::holders

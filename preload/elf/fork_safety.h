// Keeps the loader's and the unwinder's locks from hanging a forked child.
#pragma once

#include "preload/base/scoped_guards.h"

namespace cudaledger::preload {

// A fork waits while any thread has one of these, so that the child inherits no lock taken meanwhile.
class ScopedBlockFork : NonCopyable {
 public:
  ScopedBlockFork();
  ~ScopedBlockFork();

  static void BeforeFork();
  static void AfterForkInParent();
  static void AfterForkInChild();
};

// True in a child that was forked while one of the program's threads was inside dl_iterate_phdr. There,
// that call and dlopen never return.
bool LoaderIsStuck();

// The same without finding out, and so true in every child of a process that had threads until that is asked.
bool LoaderMayBeStuck();

// For a copy of the process that was made without fork's handlers, and will never load anything.
void MarkLoaderStuck();

// True if the loader's list cannot change, so that its lock, which may be stuck, need not be taken. Unlike
// LoaderIsStuck, this starts no thread in a child that has only one.
bool ObjectListIsStill();

}  // namespace cudaledger::preload

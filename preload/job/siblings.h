// The ledgers, in this one's folder and from this host, of the other ranks or workers.
#pragma once

#include "preload/base/scoped_guards.h"
#include "preload/job/other_ledgers.h"

namespace cudaledger::preload {

// Callers hold an Undisturbed.
class Siblings {
 public:
  // With `in_turn`, waits a while for the folder's lock, and keeps it until this is destroyed.
  Siblings(const format::Header& own, const char* ledger_path, bool in_turn);
  Siblings(const Siblings&) = delete;
  Siblings& operator=(const Siblings&) = delete;
  ~Siblings() { ledgers_.Free(); }

  const Neighbour* begin() const { return ledgers_.begin(); }
  const Neighbour* end() const { return ledgers_.end(); }

 private:
  Descriptor folder_;
  PrivateVector<Neighbour> ledgers_;
};

}  // namespace cudaledger::preload

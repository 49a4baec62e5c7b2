// The ledgers, in this one's folder and from this host, of the other ranks or workers.
#pragma once

#include "preload/base/scoped_guards.h"
#include "preload/job/other_ledgers.h"

namespace cudaledger::preload {

// Callers hold a ScopedBlockSignals.
class Siblings {
 public:
  // With `with_lock`, waits a while for the folder's lock, and keeps it until this is destroyed.
  Siblings(const format::Header& own, const char* ledger_path, bool with_lock);
  Siblings(const Siblings&) = delete;
  Siblings& operator=(const Siblings&) = delete;
  ~Siblings() { ledgers_.Free(); }

  const OtherLedger* begin() const { return ledgers_.begin(); }
  const OtherLedger* end() const { return ledgers_.end(); }

 private:
  UniqueFd folder_;
  PrivateVector<OtherLedger> ledgers_;
};

}  // namespace cudaledger::preload

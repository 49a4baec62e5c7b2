// The other ledgers of a folder, by their headers. Callers hold a ScopedBlockSignals.
#pragma once

#include <climits>
#include <string_view>

#include "format/layout.h"
#include "preload/base/private_memory.h"
#include "preload/base/scoped_guards.h"
#include "preload/base/text.h"

namespace cudaledger::preload {

using Name = Text<NAME_MAX + 1>;

// Replaces what a shell would not take as one word, since names end up in commands that people paste.
void AppendPlain(Name& name, std::string_view text);
// The part of a ledger's name that tells the host, with the dots around it.
Name HostInNames(const format::Identity& identity);

struct OtherLedger {
  format::Header header;
  uint64_t end_us;
  bool in_use;
  bool announced;
  bool summarised;
  uint64_t log_file;
  uint64_t first_finding;
  char name[NAME_MAX + 1];
};

// Adds the ledgers that have `part` in their names.
void ListOtherLedgers(int folder, std::string_view part, PrivateVector<OtherLedger>& ledgers);

// Callers hold a ScopedBlockSignals.
// The ledgers, in this one's folder and from this host, of the other ranks or workers.
class Siblings : NonCopyable {
 public:
  // With `with_lock`, waits a while for the folder's lock, and keeps it until this is destroyed.
  Siblings(const format::Header& own, const char* ledger_path, bool with_lock);
  ~Siblings() { ledgers_.Free(); }

  const OtherLedger* begin() const { return ledgers_.begin(); }
  const OtherLedger* end() const { return ledgers_.end(); }

 private:
  UniqueFd folder_;
  PrivateVector<OtherLedger> ledgers_;
};

}  // namespace cudaledger::preload

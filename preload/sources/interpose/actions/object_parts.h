// What ends with a library's object although no hook sees that: its registrations and mapped frames, and the
// memory that the driver took for it.
#pragma once

#include "preload/core/recorder.h"

namespace cudaledger::preload {

void AddPart(const Call& call, Kind parent_kind, uint64_t parent, Kind kind, uint64_t value);
// Just before an object is released. It may be a parent or a part.
void EndParts(const Call& call, Kind kind, uint64_t value);

// Make one just before a call that sets up an object. It does nothing unless the kind is kMeasured.
class UnseenMemory : NonCopyable {
 public:
  UnseenMemory(const Call& call, Kind kind);
  // Records what the process has gained on its device since, beyond what the hooks saw.
  void Charge(Ownership owner, uint64_t object) const;

 private:
  // By NVML's figure for this process alone.
  std::optional<int64_t> UntrackedBytes() const;

  const Call& call_;
  const Kind kind_;
  ContextRef where_;
  uint32_t ticket_ = 0;
  std::optional<int64_t> before_;
};

}  // namespace cudaledger::preload

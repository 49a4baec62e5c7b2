// Finds the CUDA handle for which a sample of the host heap was allocated.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

// An allocation inside a hooked call has the preload's frames in its stack, and beyond them the stack of the
// site that made a handle with that call.
class HeapOwners {
 public:
  explicit HeapOwners(const Ledger& ledger);

  // The sites that the allocation may have been made for.
  std::span<const format::SiteId> Of(const format::Site& sampled) const;

 private:
  bool IsPreloads(const format::Frame& frame) const;
  uint64_t InnerKey(format::StackId stack) const;

  const Ledger& ledger_;
  absl::flat_hash_map<format::StackId, std::vector<format::SiteId>> by_stack_;
  absl::flat_hash_map<uint64_t, std::vector<format::SiteId>> by_inner_frames_;
};

}  // namespace cudaledger::analyzer

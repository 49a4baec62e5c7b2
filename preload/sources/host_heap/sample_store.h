// The live samples and mappings, by address. Each has a record in the ledger, or a stack that waits for one.
#pragma once

#include "preload/heap_sampler/sink.h"
#include "preload/ledger/ledger.h"

namespace cudaledger::preload::host_heap {

struct RawStack {
  static constexpr size_t kDepth = 64;
  bool operator==(const RawStack&) const = default;

  heap::Function api;
  bool cut;
  uint32_t size;
  uintptr_t addresses[kDepth];
};

// Where an allocation was made: a site, or else a stack.
struct Source {
  format::SiteId site = {};
  format::ObjectId owner = {};
  uint32_t thread = 0;
  uint64_t time_us = 0;
  const RawStack* stack = nullptr;
};

// Not thread-safe. Constant-initialised, since allocations come before constructors.
class Store {
 public:
  struct Waiting {
    Key key;  // Its tag is 0 in a free entry.
    RawStack stack;
  };

  // Must be called before a source has a site.
  void Attach(Ledger& ledger) { ledger_ = &ledger; }
  // In a child that was forked after that, the ledger is gone. Needs no lock.
  bool IsFor(const Ledger* ledger) const { return ledger_ == nullptr || ledger_ == ledger; }

  // True if there was none at the address, and now is.
  bool AddSample(uintptr_t address, heap::Sample sample, const Source& source);
  heap::Sample RemoveSample(uintptr_t address) { return Remove({address, kSample}); }

  // Its range must be free.
  void AddMapping(uintptr_t start, uint64_t size, const Source& source);
  // What is left of a mapping keeps its source. True if anything was there.
  bool RemoveMappings(uintptr_t start, uint64_t size);

  std::span<Waiting> waiting() const { return {waiting_.begin(), waiting_.end()}; }
  // Gives a site to an entry, unless it has changed since `seen` was copied from it.
  void AssignSite(size_t number, const Waiting& seen, format::SiteId site);

 private:
  enum Tag : uint32_t { kSample = 1, kMapping };
  struct Block {
    heap::Sample sample;
    uint32_t slot;     // In the ledger, or 0.
    uint32_t waiting;  // One more than the number of its entry, or 0.
  };

  bool Add(const Key& key, heap::Sample sample, const Source& source);
  heap::Sample Remove(const Key& key);

  std::atomic<Ledger*> ledger_{nullptr};
  FlatMap<Key, Block> blocks_;
  PrivateVector<uintptr_t> mapping_starts_;  // From the highest down, as the kernel hands them out.
  PrivateVector<Waiting> waiting_;
  PrivateVector<uint32_t> free_entries_;
  ThreadCache thread_cache_{};
};

}  // namespace cudaledger::preload::host_heap

// Keeps the ledger's records in step with the blocks. They stay out of the index of CUDA's handles.
#include "preload/sources/host_heap/sample_store.h"

namespace cudaledger::preload::host_heap {

bool Store::Add(const Key& key, heap::Sample sample, const Source& source) {
  Block* block = blocks_.Insert(key);
  if (block == nullptr) return false;
  block->sample = sample;
  if (source.site != 0) {
    const uint64_t sixteenths = std::min<uint64_t>(
        sample.weight * format::Handle::kSixteenths / std::max<uint64_t>(sample.size, 1), UINT32_MAX);
    block->slot = ledger_.load()->handles.AddUnindexed(thread_cache_, {0,
                                                                       source.site,
                                                                       key.word,
                                                                       sample.weight,
                                                                       source.time_us,
                                                                       source.thread,
                                                                       static_cast<uint32_t>(sixteenths),
                                                                       source.owner,
                                                                       {}});
  } else if (source.stack != nullptr && !free_entries_.empty()) {
    block->waiting = free_entries_.Pop();
    waiting_[block->waiting - 1] = {key, *source.stack};
  } else if (source.stack != nullptr && waiting_.Push({key, *source.stack})) {
    block->waiting = static_cast<uint32_t>(waiting_.size());
  }
  return true;
}

heap::Sample Store::Remove(const Key& key) {
  const Block* found = blocks_.Find(key);
  if (found == nullptr) return {};
  const Block block = *found;
  blocks_.Erase(key);
  if (block.slot != 0) ledger_.load()->handles.Retire(thread_cache_, block.slot);
  if (block.waiting != 0) {
    waiting_[block.waiting - 1].key.tag = 0;
    static_cast<void>(free_entries_.Push(block.waiting));
  }
  return block.sample;
}

bool Store::AddSample(uintptr_t address, heap::Sample sample, const Source& source) {
  // One that is there was released in a way that no hook saw.
  const bool was_there = RemoveSample(address).size != 0;
  return Add({address, kSample}, sample, source) && !was_there;
}

void Store::AddMapping(uintptr_t start, uint64_t size, const Source& source) {
  if (!mapping_starts_.Push(start)) return;
  if (!Add({start, kMapping}, {size, size}, source)) return void(mapping_starts_.Pop());
  uintptr_t* const last = mapping_starts_.end() - 1;
  std::rotate(std::upper_bound(mapping_starts_.begin(), last, start, std::greater()), last, last + 1);
}

bool Store::RemoveMappings(uintptr_t start, uint64_t size) {
  const uintptr_t end = start + size;
  for (bool any = false;; any = true) {
    uintptr_t* below = std::upper_bound(mapping_starts_.begin(), mapping_starts_.end(), end, std::greater());
    if (end <= start || below == mapping_starts_.end()) return any;
    const uintptr_t first = *below;
    const Block block = *blocks_.Find({first, kMapping});
    const uintptr_t last = first + block.sample.size;
    if (last <= start) return any;

    Source source;
    RawStack stack;
    if (block.waiting != 0) source.stack = &(stack = waiting_[block.waiting - 1].stack);
    if (block.slot != 0) {
      const format::Handle& handle = ledger_.load()->handles[block.slot];
      source = {handle.site, handle.owner, handle.thread, handle.time_us()};
    }
    Remove({first, kMapping});
    std::copy(below + 1, mapping_starts_.end(), below);
    mapping_starts_.Pop();
    if (first < start) AddMapping(first, start - first, source);
    if (last > end) AddMapping(end, last - end, source);
  }
}

void Store::AssignSite(size_t number, const Waiting& seen, format::SiteId site) {
  if (waiting_[number].key == seen.key && waiting_[number].stack == seen.stack)
    Add(seen.key, Remove(seen.key), {site});
}

}  // namespace cudaledger::preload::host_heap

// What libcudaledger_heap.so has told of the process's memory under --holders.
#pragma once

#include "preload/base/lock.h"
#include "preload/elf/address_range.h"
#include "preload/holders/heap/block_map.h"
#include "preload/holders/heap/origins.h"

namespace cudaledger::preload::holders {

struct RecordedMapping {
  AddressRange range;
  uintptr_t return_address;
  bool anonymous;
};

// It is ready before any constructor runs.
class HeapRecord {
 public:
  void Begin(AddressRange allocator, const char* problem);
  void Add(const Caller& caller, uintptr_t address, size_t size) {
    if (!blocks.Add(address, size, origins.Of(caller))) [[unlikely]]
      problem_ = kNoMemory;
  }
  void AddMapping(const RecordedMapping& mapping);
  void RemoveMappings(AddressRange range);
  void BeginMove();
  void EndMove();
  void AfterUnload();
  void AfterForkInChild();

  // Why the record is not whole, or null.
  const char* problem() const { return problem_; }
  bool has_begun() const { return has_begun_; }
  AddressRange allocator() const { return allocator_; }
  std::span<const RecordedMapping> mappings() const { return {mappings_, mapping_count_}; }

  // While it lasts, no other thread is in the middle of a realloc or of recording a mapping. The thread that
  // has it must map nothing.
  class Pause : NonCopyable {
   public:
    explicit Pause(HeapRecord& record);
    ~Pause();
    explicit operator bool() const { return locked_; }

   private:
    HeapRecord& record_;
    bool locked_ = false;
  };
  // For the copy that is searched.
  void StopRecordingMappings() { records_mappings_ = false; }

  BlockMap blocks;
  Origins origins;

 private:
  static constexpr char kNoMemory[] = "there was no memory to record the heap";
  // The kernel's usual limit.
  static constexpr size_t kMaxMappings = 65536;

  void Push(const RecordedMapping& mapping);

  std::atomic<const char*> problem_{"libcudaledger_heap.so is not in LD_PRELOAD"};
  bool has_begun_ = false;
  bool records_mappings_ = true;
  AddressRange allocator_;
  std::atomic<bool> paused_{false};
  alignas(64) std::atomic<int> moves_{0};
  Lock lock_;
  size_t mapping_count_ = 0;
  static inline constinit RecordedMapping mappings_[kMaxMappings] = {};
};

inline constinit HeapRecord heap_record;

}  // namespace cudaledger::preload::holders

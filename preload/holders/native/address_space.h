// What is mapped in the copy of the process, and whose it is.
#pragma once

#include "preload/base/private_memory.h"
#include "preload/elf/object_list.h"

namespace cudaledger::preload::holders {

// Whose code or data something is.
enum class Owner : uint8_t {
  kProgram,  // The executable.
  kLibrary,
  kLoader,
  kCache,  // A framework's allocator, which points to all of its blocks.
  kAllocator,
  kDriver,
  kPreload,
};

struct Area {
  enum Sort : uint8_t { kAnonymous, kFile, kDevice, kBreak, kMainStack, kSpecial };

  AddressRange range;
  Sort sort;
  bool readable;
  bool writable;
  bool shared;
};

// A module's thread-local variables, if they lie at one distance from every thread's pointer.
struct StaticThreadData {
  uintptr_t module;
  intptr_t offset;
  size_t size;
};

// Must be made in zeroed memory, before the copy is taken.
class AddressSpace {
 public:
  // On the thread that will take the copy.
  void FindThreadData();
  // In the copy, before it maps anything. False if there is no list.
  bool ReadAreas();
  bool ReadModules(AddressRange allocator);

  std::span<const Area> areas() const { return {areas_, area_count_}; }
  // Those that end after an address.
  std::span<const Area> AreasFrom(uintptr_t address) const;
  const Area* AreaAt(uintptr_t address) const;

  struct Module {
    AddressRange range;
    LoadedObject object;
    Owner owner;
  };
  std::span<const Module> modules() const { return modules_; }
  // Generated code counts as a library's.
  Owner OwnerOf(uintptr_t address) const;
  std::span<const StaticThreadData> thread_data() const { return {thread_data_, thread_data_count_}; }

 private:
  char buffer_[16 << 10];
  size_t area_count_;
  size_t thread_data_count_;
  PrivateVector<Module> modules_;
  StaticThreadData thread_data_[512];
  Area areas_[1 << 18];
};

// Ranges that may overlap.
class RangeSet {
 public:
  bool Add(AddressRange range) { return sorted_ = false, ranges_.Push(range); }
  // Calls `visit(part)` for each part of `range` that is in none.
  void ForEachGap(AddressRange range, auto visit) {
    if (!sorted_) Join();
    uintptr_t at = range.start;
    for (const AddressRange* next = std::ranges::upper_bound(ranges_, at, {}, &AddressRange::end);
         next != ranges_.end() && next->start < range.end(); ++next) {
      if (at < next->start) visit(AddressRange{at, next->start - at});
      at = next->end();
    }
    if (at < range.end()) visit(AddressRange{at, range.end() - at});
  }

 private:
  void Join();

  PrivateVector<AddressRange> ranges_;
  bool sorted_ = true;
};

}  // namespace cudaledger::preload::holders

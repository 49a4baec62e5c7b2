// Follows whatever looks like a pointer from the roots through the heap, breadth first, and notes what
// reaches each target first.
#pragma once

#include <csetjmp>

#include "format/holders.h"
#include "preload/holders/data/targets.h"
#include "preload/holders/heap/heap_record.h"
#include "preload/holders/native/address_space.h"

namespace cudaledger::preload::holders {

struct Root {
  format::Holding::Type type;
  uint32_t detail = 0;    // The number of a thread or of a recorded mapping.
  uintptr_t address = 0;  // Of the word; 0 for a register.
};

// How a target was reached.
struct Reached {
  uint32_t root;  // 0 if it was not.
  uint32_t block_origin;
  format::SiteId buffer_site;
  bool exactly = false;  // By a word that is its very value.
};

// Runs in the copy of the process. Must be made in zeroed memory.
class Marker {
 public:
  enum Trust : uint8_t {
    kAnyPointer,
    // An allocator's pointers to its free space can lie in the last word of the block before that.
    kBlockStarts,
    // The driver points to every handle, but to the program's blocks only where it was handed one.
    kBlockStartsNoHandles,
  };

  // False if memory ran out.
  bool Start(std::span<const Target> targets, const AddressSpace& space, bool has_python);
  void ScanRoot(AddressRange range, Root root, Trust trust = kAnyPointer);
  // Scans all that the roots so far lead to, but for the blocks of a framework's cache.
  void Drain();
  // Goes on into those. A tensor that is reached only from here on is known only to its cache.
  void EnterCaches();
  // Gives back the signals of a fault, which Start took over.
  void Finish();

  Owner OwnerOf(const HeapBlock& block) const { return owners_[block.origin]; }
  HeapBlock BlockAround(uintptr_t address) const;
  const Reached& reached(size_t target) const { return reached_[target]; }
  const Root& root(const Reached& reached) const { return roots_[reached.root]; }
  bool HasUnreached() const { return unreached_ != 0; }
  // Why a handle that was not reached may be held all the same, or null.
  const char* doubt() const { return doubt_; }
  void Doubt(const char* reason) { doubt_ = doubt_ != nullptr ? doubt_ : reason; }

 private:
  // Heap blocks and targets lie in a few of the address space's zones, which rules out most numbers at once.
  static constexpr int kZoneBits = 32;
  static constexpr uintptr_t kZones = uintptr_t{1} << (BlockMap::kAddressBits - kZoneBits);
  void NoteInUse(AddressRange range);
  bool MayPoint(uintptr_t value) const { return zone_in_use_[std::min(value >> kZoneBits, kZones)]; }

  struct Pending {
    uintptr_t start;  // Of a block; or the number of a target whose contents are to be scanned.
    uint32_t root;
    bool is_target;
  };
  // Tells quickly that most values are no target. Each bit stands for the pieces of one size that hash to it.
  struct Filter {
    static constexpr size_t kBits = 1 << 20;
    bool Has(uint64_t piece) const { return (bytes[piece % kBits / 8] >> piece % 8 & 1) != 0; }
    void Add(uint64_t first, uint64_t last);
    uint8_t bytes[kBits / 8];
  };

  void Scan(AddressRange range);
  void PrefetchLinks(const Pending& pending) const;
  void ScanPending(const Pending& pending);
  void Follow(uintptr_t value, uintptr_t at, bool only_start);
  void ReachTargets(uintptr_t value, uintptr_t at, bool only_start);
  uint32_t RootFor(uintptr_t at);
  void Push(PrivateVector<Pending>& list, const Pending& pending);

  std::span<const Target> targets_;
  const AddressSpace* space_;
  bool has_python_;
  bool in_caches_;
  size_t unreached_;
  const char* doubt_;
  AddressRange of_interest_;
  bool zone_in_use_[kZones +
                    1];  // The last stands for all that is no address.  // Spans all blocks and targets.
  PrivateVector<HeapBlock> large_blocks_;
  PrivateVector<Root> roots_;
  PrivateVector<Pending> level_;
  PrivateVector<Pending> next_level_;
  PrivateVector<Pending> in_cache_;
  size_t position_;  // In `level_`.
  Reached* reached_;

  // What is being scanned. Without a root in `from_`, it is `scanned_root_` itself.
  Reached from_;
  Root scanned_root_;
  Trust trust_;

  Filter small_targets_;
  Filter large_targets_;
  Owner owners_[Origins::kCapacity];
};

}  // namespace cudaledger::preload::holders

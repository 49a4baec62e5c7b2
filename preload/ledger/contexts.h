// The live contexts, under numbers that are not reused when the driver reuses their values.
#pragma once

#include <optional>

#include "preload/base/flat_map.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

struct ContextRef {
  format::ContextId id = {};
  int device = -1;
};

class Contexts {
 public:
  explicit Contexts(LedgerFile& file) : table_(file) {}

  // Gives `context` its ID. It takes the place of any earlier one with its value.
  ContextRef Open(const format::Context& context);
  // The same, unless it is open already. A device has one primary context, under however many values.
  ContextRef OpenOnce(const format::Context& context);
  void Close(format::ContextId id);

  ContextRef Find(uint64_t value);
  ContextRef FindPrimary(int device);
  // The oldest that is open on the device.
  std::optional<format::Context> AnyOn(int device);
  // Whether the value has stood for a primary context. It stays the same over a reset.
  bool IsPrimary(uint64_t value);
  // Adds to the references to a device's primary context, and returns their number.
  int CountReferences(int device, int change);

  void MarkUsed(format::ContextId id, format::ContextUse use);

  // The host memory that the driver maps from its device files, which the kernel counts as file cache.
  // Charging one context twice has no effect.
  void ChargeMapped(format::ContextId id, uint64_t bytes);
  uint64_t mapped_bytes() const { return mapped_bytes_.load(std::memory_order_relaxed); }

  // Advances whenever Find may give a different answer.
  uint32_t version() const { return version_.load(std::memory_order_acquire); }

  // How many calls that may end a context are under way.
  std::atomic<int> ending{0};

 private:
  struct Entry {
    uint64_t value;
    int device;
    uint32_t slot;
    uint64_t mapped_bytes = 0;
  };
  struct Primary {
    format::ContextId id;
    int references;
  };

  ContextRef OpenLocked(format::Context context);
  ContextRef FindLocked(uint64_t value) const;
  ContextRef PrimaryLocked(int device) const;
  ContextRef RefOf(format::ContextId id) const;

  Table<format::Context> table_;
  Lock lock_;
  uint32_t last_id_ = 0;
  std::atomic<uint64_t> mapped_bytes_{0};
  FlatMap<Key, Entry> by_id_;
  FlatMap<Key, format::ContextId> created_by_value_;
  FlatMap<Key, int> device_of_primary_value_;
  FlatMap<Key, Primary> primary_by_device_;
  alignas(64) std::atomic<uint32_t> version_{1};
};

}  // namespace cudaledger::preload

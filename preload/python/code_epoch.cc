// Wraps the slot through which the interpreter frees code objects.
#include "preload/python/code_epoch.h"

#include "format/checksum.h"

namespace cudaledger::preload::python {
namespace {

using DeallocateSlot = void(void* object);

// One bit for each hash of an address. A bit that two addresses share costs time, never a wrong line.
constexpr int kHashBits = 18;
std::atomic<uint64_t> watched[(size_t{1} << kHashBits) / 64];

std::atomic<uintptr_t> wrapped_type{0};
std::atomic<DeallocateSlot*> real_deallocate{nullptr};

struct Bit {
  explicit Bit(uintptr_t code)
      : word(watched[code * format::kMultiplier >> (64 - kHashBits) >> 6]),
        mask(uint64_t{1} << (code * format::kMultiplier >> (64 - kHashBits) & 63)) {}
  bool IsSet() const { return (word.load(std::memory_order_relaxed) & mask) != 0; }

  std::atomic<uint64_t>& word;
  uint64_t mask;
};

}  // namespace

void CodeEpoch::Install(const Interpreter& interpreter, uintptr_t type) {
  auto** slot = reinterpret_cast<DeallocateSlot**>(type + kTypeDeallocate);
  DeallocateSlot* present = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  // Another tool that has wrapped our function in turn still calls it.
  if (present == Deallocate ||
      (wrapped_type == type && !interpreter.Contains(reinterpret_cast<uintptr_t>(present))))
    return;
  real_deallocate = present;
  if (__atomic_compare_exchange_n(slot, &present, &Deallocate, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    wrapped_type = type;
}

void CodeEpoch::Watch(uintptr_t code) {
  if (const Bit bit(code); !bit.IsSet()) bit.word.fetch_or(bit.mask);
}

void CodeEpoch::Deallocate(void* code) {
  if (Bit(reinterpret_cast<uintptr_t>(code)).IsSet()) epoch_.fetch_add(2);
  real_deallocate.load(std::memory_order_acquire)(code);
}

}  // namespace cudaledger::preload::python

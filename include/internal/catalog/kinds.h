// The kinds of resource, and what the preload and the analyzer need to know about each.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace cudaledger {

// The catalog's kinds, the three that belong to no library, and the blocks of each framework's pool.
enum class Kind : uint8_t {
#define KIND(enumerator, ...) enumerator,
#define OBJECT(type, ...) type,
#include "catalog/rows.inc"
  kDriverMemory,
  kPoolBlock,
  kHostMemory,
  kPyTorchBlock,
  kCuPyBlock,
  kXlaBlock,
  kTensorFlowBlock,
  kNvtxBlock,
};

enum Trait : uint16_t {
  kEndsWithContext = 1 << 0,
  kOnDevice = 1 << 1,       // Its bytes are device memory of this process.
  kOnHost = 1 << 2,         // Its bytes are locked host memory.
  kPointer = 1 << 3,        // Its value is an address that the calls for other such kinds may release.
  kCounted = 1 << 4,        // One value may have several references.
  kLibraryHandle = 1 << 5,  // It owns what is made inside its calls.
  kSmallInteger = 1 << 6,   // Its value means something only to one context or one copy of a library.
  kAddressesOnly = 1 << 7,  // Its size is address space, not memory.
  kRuntimeKeeps = 1 << 8,   // The CUDA runtime makes some for itself.
  kBorrowed = 1 << 9,       // Its bytes are part of another handle's, and are counted there.
  kSampled = 1 << 10,       // Its counts and bytes are estimates.
  kReleaseNamedAfterCreate = 1 << 11,  // Each of its Create calls has a Destroy call of the same name.
  kDescriptor = 1 << 12,  // A small object on the host, which programs may make for every operation.
  kMeasured = 1 << 13,    // The driver takes much memory for it that no hook sees.
};

struct KindInfo {
  const char* name;
  const char* singular;
  const char* plural;
  uint16_t traits;
  const char* runtime_release;
  const char* driver_release;
  std::string_view catalog_file = "driver";
  // For the blocks of a framework's pool. Users know all of those as pool_block, but one pool may be cut from
  // another, so each needs a kind of its own.
  const char* pool = nullptr;
  const char* pool_title = nullptr;

  // For a library_object: its C type, which is also a kind of its own.
  const char* object_type = nullptr;

  // Tells the types of library_object apart.
  constexpr const char* full_name() const { return object_type != nullptr ? object_type : name; }
  constexpr const char* name_in_ledger() const { return pool != nullptr ? pool : full_name(); }
  constexpr bool Is(unsigned any_of) const { return (traits & any_of) != 0; }
  constexpr bool Is(std::same_as<Kind> auto... any_of) const;
};

constexpr KindInfo BlocksOf(const char* pool, const char* title, const char* singular, const char* plural) {
  return {"pool_block", singular, plural, kBorrowed, nullptr, "the pool's own call", "driver", pool, title};
}

// In the order of Kind.
inline constexpr KindInfo kKinds[] = {
#define KIND(enumerator, ...) {__VA_ARGS__, CATALOG_FILE},
#define OBJECT(type, singular, traits, release)                                                          \
  {"library_object", singular, singular "s", kLibraryHandle | (traits), nullptr, #release, CATALOG_FILE, \
   nullptr,          nullptr,  #type},
#include "catalog/rows.inc"
    {"driver_memory", "allocation inside the driver", "allocations inside the driver",
     kOnDevice | kEndsWithContext, nullptr, "its owner's release"},
    {"pool_block", "pool block", "pool blocks", kBorrowed, nullptr, "the pool's own call"},
    {"host_memory", "host allocation", "host allocations", kSampled, nullptr, "free"},
    BlocksOf("pytorch", "PyTorch", "tensor", "tensors"),
    BlocksOf("cupy", "CuPy", "array", "arrays"),
    BlocksOf("xla", "XLA", "array", "arrays"),
    BlocksOf("tensorflow", "TensorFlow", "tensor", "tensors"),
    BlocksOf("nvtx", "NVTX", "pool block", "pool blocks"),
};

inline constexpr size_t kKindCount = std::size(kKinds);
static_assert(kKindCount < UINT8_MAX);
inline constexpr size_t kFirstPoolKind = static_cast<size_t>(Kind::kPyTorchBlock);

constexpr const KindInfo& Info(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

constexpr bool KindInfo::Is(std::same_as<Kind> auto... any_of) const {
  return ((this == &Info(any_of)) || ...);
}

constexpr bool IsMemory(const KindInfo& kind) {
  return kind.Is(kOnDevice | kOnHost | kAddressesOnly) || kind.Is(Kind::kVmmMapping);
}

constexpr const KindInfo* FindKind(std::string_view name) {
  for (const KindInfo& kind : kKinds) {
    if (name == kind.name || name == kind.full_name()) return &kind;
  }
  return nullptr;
}

// The kind of the blocks of the pool with this name, or null.
constexpr const KindInfo* FindPool(std::string_view name) {
  for (size_t kind = kFirstPoolKind; kind < kKindCount; ++kind) {
    if (name == kKinds[kind].pool) return &kKinds[kind];
  }
  return nullptr;
}

}  // namespace cudaledger

// The kinds of resource, and what the preload and the analyzer need to know about each.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace cudaledger {

// The catalog's kinds, then the two that belong to no library.
enum class Kind : uint8_t {
#define KIND(enumerator, ...) enumerator,
#include "catalog/rows.inc"
  kPoolBlock,
  kHostMemory,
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
};

struct KindInfo {
  const char* name;
  const char* singular;
  const char* plural;
  uint16_t traits;
  const char* runtime_release;
  const char* driver_release;
  std::string_view catalog_file = "driver";

  constexpr bool Is(unsigned any_of) const { return (traits & any_of) != 0; }
  constexpr bool Is(std::same_as<Kind> auto... any_of) const;
};

// In the order of Kind.
inline constexpr KindInfo kKinds[] = {
#define KIND(enumerator, ...) {__VA_ARGS__, CATALOG_FILE},
#include "catalog/rows.inc"
    {"pool_block", "pool block", "pool blocks", kBorrowed, nullptr, "the pool's own call"},
    {"host_memory", "host allocation", "host allocations", kSampled, nullptr, "free"},
};

inline constexpr size_t kKindCount = std::size(kKinds);

constexpr const KindInfo& Info(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

constexpr bool KindInfo::Is(std::same_as<Kind> auto... any_of) const {
  return ((this == &Info(any_of)) || ...);
}

constexpr const KindInfo* FindKind(std::string_view name) {
  for (const KindInfo& kind : kKinds) {
    if (name == kind.name) return &kind;
  }
  return nullptr;
}

}  // namespace cudaledger

// The addresses of a shared object, found without the loader.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace cudaledger::preload {

struct AddressRange {
  // `base` is where the object's ELF header is mapped, or 0.
  static AddressRange Of(uintptr_t base) {
    AddressRange range{base, 0};
    for (const ElfW(Phdr) & header : HeadersAt(base)) {
      if (header.p_type == PT_LOAD)
        range.size = std::max<uintptr_t>(range.size, header.p_vaddr + header.p_memsz);
    }
    return range;
  }
  static std::span<const ElfW(Phdr)> HeadersAt(uintptr_t base) {
    if (base == 0) return {};
    const auto* file = reinterpret_cast<const ElfW(Ehdr)*>(base);
    return {reinterpret_cast<const ElfW(Phdr)*>(base + file->e_phoff), file->e_phnum};
  }

  uintptr_t end() const { return start + size; }
  bool Contains(uintptr_t address) const { return address - start < size; }

  uintptr_t start = 0;
  uintptr_t size = 0;
};

// The linker defines this for each object.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;
inline uintptr_t OwnBase() { return reinterpret_cast<uintptr_t>(&__ehdr_start); }

}  // namespace cudaledger::preload

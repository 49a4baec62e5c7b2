// Reads a loaded program or library through its program headers.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "preload/elf/address_range.h"
#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload {

// Valid while the object stays loaded.
struct LoadedObject {
  uintptr_t bias = 0;
  const char* name = "";  // As given to the loader; empty for the program.
  std::span<const ElfW(Phdr)> headers;
  const void* thread_data = nullptr;  // The calling thread's block of its thread-local variables, if known.

  explicit operator bool() const { return !headers.empty(); }
  const ElfW(Phdr) * FindHeader(uint32_t type) const;
  const ElfW(Phdr) * SegmentAt(uintptr_t address) const;
  bool Contains(const void* address) const {
    return SegmentAt(reinterpret_cast<uintptr_t>(address)) != nullptr;
  }
  uintptr_t Start() const { return bias + FindHeader(PT_LOAD)->p_vaddr; }
  AddressRange Range() const;
  bool IsPreload() const;

  DynamicSection Dynamic() const;
  std::span<const unsigned char> BuildId() const;
  bool HasConstantText(std::string_view text) const;
};

}  // namespace cudaledger::preload

// Finds an object's exports and imports without the loader, which would take its lock and clear dlerror.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>

// For code that dlsym reaches before a sanitizer's runtime is ready. Such code calls no C library function.
#define CUDALEDGER_EARLY __attribute__((no_sanitize("thread", "address")))

namespace cudaledger::preload {

CUDALEDGER_EARLY inline bool SameText(const char* a, const char* b) {
  for (; *a == *b; ++a, ++b) {
    if (*a == '\0') return true;
  }
  return false;
}

// Whether the preload was loaded into a running process. It then hides nothing, and follows the C library.
inline bool is_attached = false;

class DynamicSection {
 public:
  DynamicSection(uintptr_t bias, const ElfW(Dyn) * entries);

  // The function that a reference to `name`, with `version` if not null, would bind to here; or null.
  void* FindFunction(const char* name, const char* version = nullptr) const;

  // Calls `visit(name, target)` for each symbol that the object takes from another through its GOT.
  template <class Visitor>
  void ForEachImport(Visitor visit) const {
    ForEachReference([&](const char* name, uint32_t symbol, void* const* target) {
      if (symbols_[symbol].st_shndx == SHN_UNDEF) visit(name, target);
    });
  }
  // Calls `visit(name, symbol, target)` for the same, and for its own functions that another may replace.
  template <class Visitor>
  void ForEachReference(Visitor visit) const {
    for (const Relocations& list : relocations_) {
      for (size_t i = list.skipped; list.entries != nullptr && i < list.bytes / sizeof *list.entries; ++i) {
        const ElfW(Rela)& entry = list.entries[i];
        const auto symbol = static_cast<uint32_t>(ELF64_R_SYM(entry.r_info));
        const unsigned type = ELF64_ST_TYPE(symbols_[symbol].st_info);
        if (symbol != 0 && (symbols_[symbol].st_shndx == SHN_UNDEF ? type != STT_TLS : type == STT_FUNC))
          visit(strings_ + symbols_[symbol].st_name, symbol,
                reinterpret_cast<void* const*>(bias_ + entry.r_offset));
      }
    }
  }
  bool Defines(uint32_t symbol) const { return symbols_[symbol].st_shndx != SHN_UNDEF; }
  // The version that a reference asks another object for, or null.
  const char* VersionNeeded(uint32_t symbol) const;

  // Calls `visit(name, symbol)` for each that the object defines. It needs the older kind of hash table.
  template <class Visitor>
  void ForEachExport(Visitor visit) const {
    for (uint32_t symbol = 1; hash_ != nullptr && symbol < hash_[1]; ++symbol) {
      if (symbols_[symbol].st_shndx != SHN_UNDEF)
        visit(strings_ + symbols_[symbol].st_name, symbols_[symbol]);
    }
  }

 private:
  struct Relocations {
    const ElfW(Rela) * entries = nullptr;
    size_t bytes = 0;
    size_t skipped = 0;
  };

  bool Matches(uint32_t symbol, const char* name, const char* version) const;

  uintptr_t bias_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* hash_ = nullptr;
  const ElfW(Versym) * symbol_versions_ = nullptr;
  const char* version_definitions_ = nullptr;
  const char* version_needs_ = nullptr;
  Relocations relocations_[2];
};

// The definition of a C library function that the preload's own hides. Safe at any time, in any process.
void* FindNextFunction(const char* name);

// The same, looked up once.
template <class Function>
CUDALEDGER_EARLY Function* NextFunction(Function*& cache, const char* name) {
  Function* function = __atomic_load_n(&cache, __ATOMIC_RELAXED);
  if (function == nullptr) {
    function = reinterpret_cast<Function*>(FindNextFunction(name));
    __atomic_store_n(&cache, function, __ATOMIC_RELAXED);
  }
  return function;
}

}  // namespace cudaledger::preload

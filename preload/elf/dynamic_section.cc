// Symbol look-up in the two kinds of ELF hash table.
#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload {

CUDALEDGER_EARLY DynamicSection::DynamicSection(uintptr_t bias, const ElfW(Dyn) * entries) : bias_(bias) {
  for (const ElfW(Dyn)* entry = entries; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    const uintptr_t value = entry->d_un.d_ptr;
    // The loader adds the bias to some entries of some objects.
    const auto* address = reinterpret_cast<const void*>(value < bias ? value + bias : value);
    // clang-format off
    switch (entry->d_tag) {
      case DT_SYMTAB:    symbols_ = static_cast<const ElfW(Sym)*>(address); break;
      case DT_STRTAB:    strings_ = static_cast<const char*>(address); break;
      case DT_GNU_HASH:  gnu_hash_ = static_cast<const uint32_t*>(address); break;
      case DT_HASH:      hash_ = static_cast<const uint32_t*>(address); break;
      case DT_VERSYM:    symbol_versions_ = static_cast<const ElfW(Versym)*>(address); break;
      case DT_VERDEF:    version_definitions_ = static_cast<const char*>(address); break;
      case DT_VERNEED:   version_needs_ = static_cast<const char*>(address); break;
      case DT_RELA:      relocations_[0].entries = static_cast<const ElfW(Rela)*>(address); break;
      case DT_RELASZ:    relocations_[0].bytes = value; break;
      case DT_RELACOUNT: relocations_[0].skipped = value; break;
      case DT_JMPREL:    relocations_[1].entries = static_cast<const ElfW(Rela)*>(address); break;
      case DT_PLTRELSZ:  relocations_[1].bytes = value; break;
      default: break;
    }
    // clang-format on
  }
}

CUDALEDGER_EARLY bool DynamicSection::Matches(uint32_t symbol, const char* name, const char* version) const {
  const ElfW(Sym)& entry = symbols_[symbol];
  if (entry.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(entry.st_info) == STT_GNU_IFUNC) return false;
  if (!SameText(strings_ + entry.st_name, name)) return false;
  if (symbol_versions_ == nullptr) return true;

  constexpr unsigned kNotDefault = 0x8000;
  const unsigned index = symbol_versions_[symbol] & ~kNotDefault;
  if (version == nullptr || index <= VER_NDX_GLOBAL) return (symbol_versions_[symbol] & kNotDefault) == 0;
  for (const char* at = version_definitions_; at != nullptr;) {
    const auto* definition = reinterpret_cast<const ElfW(Verdef)*>(at);
    if (definition->vd_ndx == index) {
      return SameText(strings_ + reinterpret_cast<const ElfW(Verdaux)*>(at + definition->vd_aux)->vda_name,
                      version);
    }
    at = definition->vd_next == 0 ? nullptr : at + definition->vd_next;
  }
  return false;
}

const char* DynamicSection::VersionNeeded(uint32_t symbol) const {
  for (const char* file = symbol_versions_ != nullptr ? version_needs_ : nullptr; file != nullptr;) {
    const auto* needs = reinterpret_cast<const ElfW(Verneed)*>(file);
    const char* at = file + needs->vn_aux;
    for (unsigned left = needs->vn_cnt; left != 0; --left) {
      const auto* version = reinterpret_cast<const ElfW(Vernaux)*>(at);
      if (version->vna_other == symbol_versions_[symbol]) return strings_ + version->vna_name;
      at += version->vna_next;
    }
    file = needs->vn_next == 0 ? nullptr : file + needs->vn_next;
  }
  return nullptr;
}

CUDALEDGER_EARLY void* DynamicSection::FindFunction(const char* name, const char* version) const {
  if (symbols_ == nullptr || strings_ == nullptr) return nullptr;
  uint32_t found = 0;
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    uint32_t hash = 5381;
    for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
    const uint32_t* buckets = gnu_hash_ + 4 + size_t{gnu_hash_[2]} * (sizeof(ElfW(Addr)) / 4);
    const uint32_t* chains = buckets + gnu_hash_[0] - gnu_hash_[1];
    for (uint32_t symbol = buckets[hash % gnu_hash_[0]]; symbol != 0 && found == 0;) {
      if ((chains[symbol] | 1) == (hash | 1) && Matches(symbol, name, version)) found = symbol;
      symbol = (chains[symbol] & 1) != 0 ? 0 : symbol + 1;
    }
  } else if (hash_ != nullptr && hash_[0] != 0) {
    uint32_t hash = 0;
    for (const char* c = name; *c != '\0'; ++c) {
      hash = (hash << 4) + static_cast<unsigned char>(*c);
      hash = (hash ^ ((hash >> 24) & 0xF0)) & 0x0FFFFFFF;
    }
    const uint32_t* chains = hash_ + 2 + hash_[0];
    for (uint32_t symbol = hash_[2 + hash % hash_[0]]; symbol != 0 && found == 0; symbol = chains[symbol]) {
      if (Matches(symbol, name, version)) found = symbol;
    }
  }
  return found == 0 ? nullptr : reinterpret_cast<void*>(bias_ + symbols_[found].st_value);
}

// The walk needs no lock: it ends at the C library, and what was loaded at start-up never goes away.
CUDALEDGER_EARLY void* FindNextFunction(const char* name) {
  const link_map* self = is_attached ? nullptr : _r_debug.r_map;
  while (self != nullptr && self->l_ld != _DYNAMIC) self = self->l_next;
  // The second walk is for a preload that was loaded after the C library.
  const link_map* const starts[] = {self, _r_debug.r_map};
  for (const link_map* start : starts) {
    for (const link_map* object = start; object != nullptr; object = object->l_next) {
      if (object == self) continue;
      if (void* function = DynamicSection(object->l_addr, object->l_ld).FindFunction(name)) return function;
    }
  }
  return nullptr;
}

}  // namespace cudaledger::preload

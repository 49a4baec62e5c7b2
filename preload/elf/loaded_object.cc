// Segments and notes of a loaded object.
#include "preload/elf/loaded_object.h"

#include <cstring>

namespace cudaledger::preload {

const ElfW(Phdr) * LoadedObject::FindHeader(uint32_t type) const {
  for (const auto& header : headers) {
    if (header.p_type == type) return &header;
  }
  return nullptr;
}

const ElfW(Phdr) * LoadedObject::SegmentAt(uintptr_t address) const {
  for (const auto& header : headers) {
    if (header.p_type == PT_LOAD && address - bias - header.p_vaddr < header.p_memsz) return &header;
  }
  return nullptr;
}

AddressRange LoadedObject::Range() const {
  AddressRange range;
  for (const auto& header : headers) {
    if (header.p_type == PT_LOAD) range = {Start(), bias + header.p_vaddr + header.p_memsz - Start()};
  }
  return range;
}

bool LoadedObject::IsPreload() const { return Contains(_DYNAMIC); }

DynamicSection LoadedObject::Dynamic() const {
  const auto* header = FindHeader(PT_DYNAMIC);
  return {bias, header == nullptr ? nullptr : reinterpret_cast<const ElfW(Dyn)*>(bias + header->p_vaddr)};
}

std::span<const unsigned char> LoadedObject::BuildId() const {
  for (const auto& header : headers) {
    if (header.p_type != PT_NOTE || SegmentAt(bias + header.p_vaddr) == nullptr) continue;
    const size_t alignment = header.p_align == 8 ? 8 : 4;
    const auto aligned = [&](size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
    const auto* notes = reinterpret_cast<const unsigned char*>(bias + header.p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= header.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t content = aligned(at + sizeof *note + note->n_namesz);
      if (content + note->n_descsz > header.p_memsz) break;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && std::memcmp(note + 1, "GNU", 4) == 0) {
        return {notes + content, note->n_descsz};
      }
      at = aligned(content + note->n_descsz);
    }
  }
  return {};
}

bool LoadedObject::HasConstantText(std::string_view text) const {
  for (const auto& header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & (PF_R | PF_W)) != PF_R) continue;
    const auto* start = reinterpret_cast<const void*>(bias + header.p_vaddr);
    if (memmem(start, header.p_filesz, text.data(), text.size()) != nullptr) return true;
  }
  return false;
}

}  // namespace cudaledger::preload

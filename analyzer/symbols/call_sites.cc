// Looks for the one encoding that a direct call to a known address has at each place. No disassembly is
// needed: other bytes match by chance once in billions.
#include "analyzer/symbols/call_sites.h"

#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace cudaledger::analyzer {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

ElfHandle Begin(const std::unique_ptr<ElfFile>& file) {
  return {file == nullptr ? nullptr : elf_begin(file->file().fd(), ELF_C_READ, nullptr), elf_end};
}

// Calls `visit(header, data)` for each section of a type that has all of `flags`.
void ForEachSection(Elf* elf, uint32_t type, uint64_t flags, auto visit) {
  for (Elf_Scn* section = nullptr; elf != nullptr && (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type ||
        (header.sh_flags & flags) != flags)
      continue;
    if (Elf_Data* data = elf_getdata(section, nullptr); data != nullptr && data->d_buf != nullptr)
      visit(header, data);
  }
}

void AddAddressesOf(Elf* elf, std::string_view name, std::vector<uint64_t>& addresses) {
  ForEachSection(elf, SHT_SYMTAB, 0, [&](const GElf_Shdr& header, Elf_Data* data) {
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
      std::string_view found = text == nullptr || symbol.st_shndx == SHN_UNDEF ? "" : text;
      if (found.ends_with("_ptsz")) found.remove_suffix(5);
      if (found == name) addresses.push_back(symbol.st_value);
    }
  });
}

// Each calls `found(site, target)` for whatever would be a direct call or jump if an instruction began there.
void ScanX86(std::span<const uint8_t> code, uint64_t address, auto found) {
  constexpr uint8_t kCall = 0xE8, kJump = 0xE9;
  for (size_t at = 0; at + 5 <= code.size(); ++at) {
    if (code[at] != kCall && code[at] != kJump) continue;
    int32_t distance = 0;
    std::memcpy(&distance, &code[at + 1], sizeof distance);
    found(CallSite{address + at + 4, code[at] == kJump}, address + at + 5 + distance);
  }
}

void ScanAarch64(std::span<const uint8_t> code, uint64_t address, auto found) {
  constexpr uint32_t kCall = 0b100101, kJump = 0b000101;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &code[at], sizeof word);
    if (word >> 26 != kCall && word >> 26 != kJump) continue;
    // The low 26 bits are a signed number of instructions.
    found(CallSite{address + at + 3, word >> 26 == kJump},
          address + at + (static_cast<int32_t>(word << 6) >> 4));
  }
}

}  // namespace

std::vector<CallSite> FindCallsOf(const FoundFiles& files, std::string_view name) {
  const ElfHandle binary = Begin(files.binary);
  std::vector<uint64_t> targets;
  AddAddressesOf(binary.get(), name, targets);
  if (targets.empty()) AddAddressesOf(Begin(files.debug).get(), name, targets);
  GElf_Ehdr file;
  if (targets.empty() || gelf_getehdr(binary.get(), &file) == nullptr) return {};

  std::vector<CallSite> sites;
  const auto found = [&](CallSite site, uint64_t target) {
    if (std::ranges::count(targets, target) != 0) sites.push_back(site);
  };
  ForEachSection(binary.get(), SHT_PROGBITS, SHF_EXECINSTR, [&](const GElf_Shdr& header, Elf_Data* data) {
    const std::span code(static_cast<const uint8_t*>(data->d_buf), data->d_size);
    if (file.e_machine == EM_X86_64) ScanX86(code, header.sh_addr, found);
    if (file.e_machine == EM_AARCH64) ScanAarch64(code, header.sh_addr, found);
  });
  return sites;
}

}  // namespace cudaledger::analyzer

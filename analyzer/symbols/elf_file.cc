// Reads sections, notes and symbols through libelf.
#include "analyzer/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <zlib.h>

#include <algorithm>
#include <tuple>

#include "absl/strings/escaping.h"

namespace cudaledger {
namespace {

// Calls `visit(header, section)`.
template <class Visitor>
void ForEachSection(Elf* elf, Visitor visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) visit(header, section);
  }
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  elf_version(EV_CURRENT);
  absl::StatusOr<File> file = File::Open(path);
  Elf* elf = file.ok() ? elf_begin(file->fd(), ELF_C_READ_MMAP, nullptr) : nullptr;
  if (elf == nullptr) return nullptr;
  std::unique_ptr<ElfFile> opened(new ElfFile(path, *std::move(file), elf));
  return elf_kind(elf) == ELF_K_ELF ? std::move(opened) : nullptr;
}

ElfFile::~ElfFile() {
  if (dwarf_) dwarf_end(*dwarf_);
  elf_end(elf_);
}

std::string ElfFile::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &bytes);
  return size <= 0 ? ""
                   : absl::BytesToHexString({static_cast<const char*>(bytes), static_cast<size_t>(size)});
}

std::optional<ElfFile::DebugLink> ElfFile::FindDebugLink() const {
  GElf_Word crc = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &crc);
  return name == nullptr ? std::nullopt : std::optional(DebugLink{name, crc});
}

uint32_t ElfFile::Crc() const {
  size_t size = 0;
  const char* bytes = elf_rawfile(elf_, &size);
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

Dwarf* ElfFile::DebugInfo() {
  if (!dwarf_)
    dwarf_ = HasSection(".debug_info") || HasSection(".zdebug_info")
                 ? dwarf_begin_elf(elf_, DWARF_C_READ, nullptr)
                 : nullptr;
  return *dwarf_;
}

bool ElfFile::HasSection(std::string_view name) const {
  size_t names = 0;
  bool found = false;
  if (elf_getshdrstrndx(elf_, &names) != 0) return false;
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn*) {
    const char* own = elf_strptr(elf_, names, header.sh_name);
    found |= own != nullptr && own == name && header.sh_type != SHT_NOBITS;
  });
  return found;
}

bool ElfFile::HasInterpreter() const {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
    if (header.p_type == PT_INTERP) return true;
  }
  return false;
}

std::vector<std::string> ElfFile::NeededLibraries() const {
  std::vector<std::string> needed;
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn* section) {
    Elf_Data* data = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
    GElf_Dyn entry;
    for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      const char* name =
          entry.d_tag == DT_NEEDED ? elf_strptr(elf_, header.sh_link, entry.d_un.d_val) : nullptr;
      if (name != nullptr) needed.emplace_back(name);
    }
  });
  return needed;
}

void ElfFile::LoadFunctions() {
  std::vector<Function>& functions = functions_.emplace();
  ForEachSection(elf_, [&](const GElf_Shdr& header, Elf_Scn* section) {
    Elf_Data* data = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM
                         ? elf_getdata(section, nullptr)
                         : nullptr;
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
        continue;
      const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      if (name != nullptr)
        functions.push_back(
            {symbol.st_value, symbol.st_size, name, GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
    }
  });
  // Of several names for one function, the last wins: a global one.
  std::ranges::stable_sort(
      functions, {}, [](const Function& function) { return std::tuple(function.start, function.global); });
}

const char* ElfFile::FunctionAt(uint64_t address) {
  if (!functions_) LoadFunctions();
  const auto after = std::ranges::upper_bound(*functions_, address, {}, &Function::start);
  if (after == functions_->begin()) return nullptr;
  // In a stripped library, the nearest symbol is usually another function's.
  const Function& function = *std::prev(after);
  return address - function.start < function.size ? function.name : nullptr;
}

}  // namespace cudaledger
